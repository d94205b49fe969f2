#include "disk/array_file.hpp"

#include <fcntl.h>

#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve::disk {
namespace {

constexpr std::string_view npy_suffix = ".npy";
constexpr std::uint64_t page_bytes = Backing::header_bytes;

// An append writes its header behind its rows first, in case a power cut tears the real one.
std::optional<Seal> seal_at_end(const DiskFile& file, std::uint64_t size) {
  if (size < 2 * page_bytes) return std::nullopt;
  std::optional<Seal> seal = Seal::in(file.read_up_to(size - page_bytes, page_bytes));
  return seal && bytes_of(seal->dtype, seal->shape) == size - 2 * page_bytes ? seal : std::nullopt;
}

Columns columns_of(const std::string& root, const Seal& seal) {
  if (!seal.columns.starts_with('@')) return columns_in(seal.columns);
  const std::string digest = seal.columns.substr(1);
  const std::string path = str::format("{}/columns/{}", root, digest);
  const std::optional<DiskFile> file = open_to_read(path);
  const std::string text = file ? file->read_up_to(0, file->status().st_size) : "";
  if (digest_of(text) == digest) return columns_in(text);
  throw invalid("", str::format("Its columns' names are in {}, which is missing or damaged.", path));
}

void read_foreign_header(const DiskFile& file, std::string header, ArrayFile& found) {
  if (header.size() < npy_preamble_bytes || !header.starts_with(npy_magic))
    throw invalid("", "It does not begin as a .npy file does.");
  const std::string name = file.path().substr(file.path().rfind('/') + 1);
  found.start = npy_header_size(header, name);
  if (found.start > header.size()) header = file.read_up_to(0, found.start);
  if (found.start > header.size()) throw invalid("", "It is cut short within its header.");
  header.resize(found.start);
  if (Seal::is_in(header)) throw invalid("", "Its header does not match its checksum.");
  found.layout = parse_npy_header(header, name);
  if (found.layout.complex)
    throw invalid("", "It holds complex numbers. Save their real and imaginary parts as columns.");
  if (found.layout.record_bytes > 0)
    throw invalid("", "It holds records. Upload it with 'columns', which makes a matrix of its fields.");
}

// Where an element, counted in C order, lies in Fortran order.
std::uint64_t fortran_place(const Shape& shape, std::uint64_t index) {
  std::uint64_t place = 0;
  for (auto length = shape.rbegin(); length != shape.rend(); index /= *length++)
    place = place * *length + index % *length;
  return place;
}

std::string head_of(const DiskFile& file, const ArrayFile& found) {
  const std::uint64_t size = size_of(found.array.dtype);
  NpyHeader layout = found.layout;
  layout.shape = {std::min(head_length, found.array.count())};
  std::string bytes(layout.shape[0] * size, '\0');
  const std::uint64_t run = layout.fortran_order ? 1 : layout.shape[0];
  for (std::uint64_t index = 0; index < layout.shape[0]; index += run)
    file.read(found.start + fortran_place(found.array.shape, index) * size,
              {&bytes[index * size], static_cast<std::size_t>(run * size)});
  Budget unlimited;
  return std::string(npy_array(layout, Block::copy_of(unlimited, bytes), unlimited).block->bytes());
}

void read_description(const std::string& root, const DiskFile& file, ArrayFile& found) {
  if (!S_ISREG(file.status().st_mode)) throw invalid("", "It is not a plain file.");
  const std::string header = file.read_up_to(0, page_bytes);
  const struct stat status = file.status();  // afterwards, so that the doctor can pass a daemon's append
  found.state = FileState::of(status);
  found.seal = Seal::in(header);
  if (!found.seal) found.seal = seal_at_end(file, found.state.size);
  if (found.seal) {
    found.layout = {.dtype = found.seal->dtype, .shape = found.seal->shape};
    found.start = page_bytes;
    found.stamp = found.seal->stamp;
    found.array.columns = columns_of(root, *found.seal);
  } else {
    read_foreign_header(file, header, found);
    found.stamp = str::format("{} {} {}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  found.array.dtype = found.layout.dtype;
  found.array.shape = found.layout.shape;
  found.is_interrupted = found.state.size > found.end();
  if (found.state.size < found.end() || (found.is_interrupted && !found.seal)) {
    throw invalid(
        "",
        str::format("It {}: {} values of shape {} take {} bytes with the header, and it has {}.",
                    found.is_interrupted ? "has bytes left over" : "is cut short", name_of(found.array.dtype),
                    to_string(found.array.shape), found.end(), found.state.size));
  }
  found.head = head_of(file, found);
  found.names = Block::Names::fresh(found.bytes());
}

}  // namespace

bool is_array_name(std::string_view name) {
  constexpr std::string_view allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";
  return !name.empty() && name.size() <= 64 && name.find_first_not_of(allowed) == std::string_view::npos &&
         name.front() != '.' && name.front() != '-';
}

std::string file_of_array(const std::string& name) { return str::format("arrays/{}{}", name, npy_suffix); }

ArrayNames array_names_in(const std::string& root) {
  const std::string folder = root + "/arrays/";
  if (::access(folder.c_str(), R_OK | X_OK) != 0 && errno != ENOENT) throw disk_problem("read", folder);
  ArrayNames names;
  for (const std::string& path : list_folder(folder)) {
    if (!str::lowercase(path).ends_with(npy_suffix) || path[folder.size()] == '.') continue;
    const std::string name = path.substr(folder.size(), path.size() - folder.size() - npy_suffix.size());
    is_array_name(name) && path.ends_with(npy_suffix) ? names.served.push_back(name)
                                                      : names.misnamed.push_back(path);
  }
  return names;
}

FileState FileState::of(const struct stat& status) {
  return {status.st_ino, static_cast<std::uint64_t>(status.st_size), status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec};
}

ArrayFile ArrayFile::examine(const std::string& root, const DiskFile& file) {
  ArrayFile found;
  try {
    read_description(root, file, found);
  } catch (const Problem& problem) {
    if (problem.code != Code::Invalid) throw;
    found = {.state = found.state};
    found.damage.emplace(
        Code::Damaged,
        str::format("{} cannot be served, and is left as it is. {} Put a good file in its place, or "
                    "PUT or DELETE the array, which moves the file aside.",
                    file.path(), problem.detail));
  }
  return found;
}

std::string ArrayFile::version() const {
  return digest_of(str::format("{} {} {}", stamp, state.seconds, state.nanoseconds));
}

Array ArrayFile::load(const std::shared_ptr<Backing>& opened, Budget& budget) const {
  std::shared_ptr<Block> values;
  if (bytes() > Block::largest_small) {
    values = Block::view(names, opened, bytes());
    check_not_truncated(*values);  // another reader may have had it open for long
  } else {
    Budget::Lease lease = budget.take(bytes());
    std::string content(bytes(), '\0');
    opened->read(0, content);
    values = Block::view(names, std::move(content), std::move(lease));
  }
  constexpr std::uint64_t promised_alignment = 16;
  if (layout.big_endian || layout.fortran_order || layout.boolean || start % promised_alignment != 0) {
    Budget& room = budget.or_disk(4 * bytes());
    BlockWriter copy(room, bytes());
    copy.append(*values);
    return npy_array(layout, copy.finish(), room);
  }
  Array loaded = array;
  loaded.block = std::move(values);
  return loaded;
}

void check_not_truncated(const Block& block) {
  if (block.on_disk()) BlockReader(block).at(block.size() - 1, 1);
}

// Without O_NONBLOCK, a pipe would wait for a writer.
std::optional<DiskFile> open_to_read(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file) return DiskFile(path, std::move(file));
  if (errno == ENOENT) return std::nullopt;
  throw disk_problem("open", path);
}

}  // namespace clserve::disk
