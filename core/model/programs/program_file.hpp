// The stored form of a built program. docs/formats.md gives the layout.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/device.hpp"
#include "model/programs/program.hpp"

namespace clserve {

struct StoredProgram {
  ProgramInfo info;  // a binary need not remember its signatures or its log
  std::string binary;
};

// All that a binary depends on.
std::string program_identity(const DeviceFacts& device, const Program& program);

// 32 hexadecimal digits that name an identity.
std::string program_id(std::string_view identity);

std::string encode_program_file(std::string_view identity, const StoredProgram& program);

// Nothing if the file is damaged, of another version, or of another identity.
std::optional<StoredProgram> decode_program_file(std::string_view identity, std::string_view file);

}  // namespace clserve
