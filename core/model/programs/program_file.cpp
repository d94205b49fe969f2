#include "model/programs/program_file.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <stdexcept>

#include "model/programs/program_files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::string_view file_signature = "clserve program 1\n";
static_assert(file_signature.starts_with(program_file_mark));
constexpr std::size_t digest_length = 32;

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return str::format("{:016x}{:016x}", hash.high64, hash.low64);
}

struct FieldWriter {
  std::string bytes;

  void number(std::uint64_t value) {
    for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(value >> shift);
  }
  void text(std::string_view value) {
    number(value.size());
    bytes += value;
  }
};

// Throws std::out_of_range at the end of the bytes, and for a number past its most.
struct FieldReader {
  std::string_view bytes;

  std::string_view take(std::uint64_t count) {
    if (count > bytes.size()) throw std::out_of_range("a field is cut short");
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  }
  std::uint64_t number(std::uint64_t most = UINT64_MAX) {
    const std::string_view taken = take(8);
    std::uint64_t value = 0;
    for (int index = 7; index >= 0; --index) value = value << 8 | static_cast<unsigned char>(taken[index]);
    if (value > most) throw std::out_of_range("a number is too large");
    return value;
  }
  bool flag() { return number(1) == 1; }
  std::string text() { return std::string(take(number())); }
};

void write_kernel(FieldWriter& out, const KernelInfo& kernel) {
  out.text(kernel.name);
  out.number(kernel.parameter_count);
  out.number(kernel.max_work_group_size);
  out.number(kernel.local_memory);
  out.number(kernel.required_local.size());
  for (const std::uint64_t length : kernel.required_local) out.number(length);
  out.number(kernel.parameters.has_value());
  if (!kernel.parameters) return;
  for (const Parameter& parameter : *kernel.parameters) {
    out.text(parameter.name);
    out.text(parameter.type);
    out.number(static_cast<std::uint64_t>(parameter.space));
    out.number(parameter.is_const);
  }
}

KernelInfo read_kernel(FieldReader& in) {
  KernelInfo kernel;
  kernel.name = in.text();
  kernel.parameter_count = in.number(UINT32_MAX);
  kernel.max_work_group_size = in.number();
  kernel.local_memory = in.number();
  const std::uint64_t dimensions = in.number();
  if (dimensions != 0 && dimensions != 3) throw std::out_of_range("a work-group has three lengths");
  while (kernel.required_local.size() < dimensions) kernel.required_local.push_back(in.number());
  if (!in.flag()) return kernel;
  constexpr auto last_space = static_cast<std::uint64_t>(Parameter::Space::Local);
  auto& parameters = kernel.parameters.emplace();
  while (parameters.size() < kernel.parameter_count) {
    parameters.push_back(
        {in.text(), in.text(), static_cast<Parameter::Space>(in.number(last_space)), in.flag()});
  }
  return kernel;
}

}  // namespace

std::string program_identity(const DeviceFacts& device, const Program& program) {
  FieldWriter out;
  for (const std::string* part :
       {&device.platform.name, &device.platform.version, &device.vendor, &device.name, &device.version,
        &device.driver_version, &program.options, &program.source}) {
    out.text(*part);
  }
  out.number(device.address_bits);
  out.number(program.from_user);
  return out.bytes;
}

std::string program_id(std::string_view identity) { return digest(identity); }

std::string encode_program_file(std::string_view identity, const StoredProgram& program) {
  FieldWriter out;
  out.text(identity);
  out.text(program.info.build_log);
  out.number(program.info.kernels.size());
  for (const KernelInfo& kernel : program.info.kernels) write_kernel(out, kernel);
  out.text(program.binary);
  return std::string(file_signature) + digest(out.bytes) + out.bytes;
}

std::optional<StoredProgram> decode_program_file(std::string_view identity, std::string_view file) {
  try {
    FieldReader in{file};
    if (in.take(file_signature.size()) != file_signature) return std::nullopt;
    const std::string_view checksum = in.take(digest_length);
    if (checksum != digest(in.bytes) || in.text() != identity) return std::nullopt;
    StoredProgram program;
    program.info.build_log = in.text();
    for (std::uint64_t left = in.number(); left > 0; --left) program.info.kernels.push_back(read_kernel(in));
    program.binary = in.text();
    if (!in.bytes.empty()) return std::nullopt;
    return program;
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

}  // namespace clserve
