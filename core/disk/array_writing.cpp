#include "disk/array_writing.hpp"

#include <fcntl.h>

#include <array>
#include <mutex>

#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve::disk {
namespace {

// NumPy refuses a long header. Arrays with the same names share their file, which is never removed.
std::string sealed_columns(const Folder& folder, const Columns& columns) {
  std::string text = columns_text(columns);
  if (text.size() <= most_sealed_columns_bytes) return text;
  static std::mutex one_writer;  // or one that fails could take back another's file
  const std::lock_guard lock(one_writer);
  folder.make_subfolder("columns");
  folder.write("columns/" + digest_of(text), text);
  return '@' + digest_of(text);
}

void write_block(const DiskFile& file, std::uint64_t offset, const Block& block, std::uint64_t bytes) {
  BlockReader(block).stream(0, bytes, [&](std::string_view piece) {
    file.write(std::exchange(offset, offset + piece.size()), piece);
    return true;
  });
}

std::optional<DiskFile> open_as_only_name(const std::string& path) {
  Descriptor descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW));
  if (!descriptor && (errno == ELOOP || errno == EACCES)) return std::nullopt;
  if (!descriptor) throw disk_problem("open", path);
  DiskFile file(path, std::move(descriptor));
  return file.status().st_nlink == 1 ? std::optional(std::move(file)) : std::nullopt;
}

// Its time stays, since that is a part of its version. What this fails to cut off is ignored, so no array is
// at stake.
void cut_off_rest(const DiskFile& file, const FileState& state) {
  const timespec modified{static_cast<time_t>(state.seconds), static_cast<long>(state.nanoseconds)};
  const std::array times{timespec{0, UTIME_OMIT}, modified};
  if (::ftruncate(file.descriptor(), static_cast<off_t>(state.size)) != 0 ||
      ::futimens(file.descriptor(), times.data()) != 0)
    log::warning(disk_problem("tidy", file.path()).detail);
}

void take_back(const DiskFile& file, const ArrayFile& present, bool header_is_touched, Problem& problem) {
  try {
    if (header_is_touched) {
      file.write(0, present.seal.value().page());
      file.sync();
    }
    cut_off_rest(file, present.state);
  } catch (const Problem&) {
    problem.detail += " The append could not be taken back, and may or may not last.";
  }
}

}  // namespace

ArrayDraft draft_array(const Folder& folder, Budget& on_disk, const Array& array,
                       const std::vector<BlockPtr>& parts) {
  const Block& first = *parts.front();
  const std::uint64_t bytes = bytes_of(array.dtype, array.shape);
  const bool is_draft = first.size() == bytes && first.on_disk() && first.backing()->draft &&
                        !first.backing()->draft_is_taken.exchange(true);
  if (!is_draft) on_disk.check_room(bytes);
  const std::shared_ptr<Backing> backing = is_draft ? first.backing() : Backing::create(on_disk);
  const Draft& draft = *backing->draft;
  for (std::uint64_t done = 0; const BlockPtr& part : parts) {
    const std::uint64_t taken = is_draft ? 0 : std::min(part->size(), bytes - done);
    write_block(draft, backing->start + done, *part, taken);
    done += taken;
  }
  draft.write(0, Seal{array.dtype, array.shape, unique_word(), sealed_columns(folder, array.columns)}.page());
  draft.sync();
  ArrayFile file = ArrayFile::examine(folder.root, draft);
  if (file.damage)
    throw Problem(Code::DiskFailed,
                  str::format("{} does not read back as it was written. Check its disk.", draft.path()));
  file.array.columns = array.columns;                                     // which a budget counts
  if (first.size() == bytes) file.names.content = first.names().content;  // a device may have it already
  return {backing, std::move(file)};
}

std::optional<ArrayFile> append_in_place(const std::string& path, const ArrayFile& present,
                                         const Shape& shape, const Block& rows) {
  const std::optional<DiskFile> file = present.seal ? open_as_only_name(path) : std::nullopt;
  if (!file || present.is_interrupted) return std::nullopt;
  ArrayFile longer = present;
  Seal& seal = longer.seal.value();
  longer.array.shape = longer.layout.shape = seal.shape = shape;
  longer.stamp = seal.stamp = unique_word();
  const std::uint64_t added = longer.bytes() - present.bytes();
  const std::size_t for_head = std::min(added, head_length * size_of(seal.dtype) - present.head.size());
  longer.head.append(BlockReader(rows).at(0, for_head), for_head);
  check_disk_room(path, added);

  bool header_is_touched = false;
  try {
    write_block(*file, present.end(), rows, added);
    file->write(longer.end(), seal.page());
    file->sync();
    header_is_touched = true;
    file->write(0, seal.page());
    file->sync();
    longer.state = FileState::of(file->status());
  } catch (Problem& problem) {
    take_back(*file, present, header_is_touched, problem);
    throw;
  }
  longer.state.size = longer.end();
  cut_off_rest(*file, longer.state);
  longer.names = present.names.lengthened(present.bytes(), longer.bytes());
  return longer;
}

void mend(const std::string& path, ArrayFile& file) {
  const std::optional<DiskFile> opened = open_as_only_name(path);
  if (!opened) return;
  // Only a torn header is written: nothing stands in for a whole one while it is.
  const std::string page = file.seal.value().page();
  if (DiskFile(path, O_RDONLY).read_up_to(0, page.size()) != page) opened->write(0, page);
  opened->sync();
  file.state.size = file.end();
  cut_off_rest(*opened, file.state);
  file.is_interrupted = FileState::of(opened->status()).size != file.end();
}

}  // namespace clserve::disk
