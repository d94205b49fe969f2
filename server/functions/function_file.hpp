// A function as the data folder holds it. docs/formats.md describes the format.
#pragma once

#include "server/decode/function.hpp"

namespace clserve {

inline constexpr std::uint64_t function_format = 1;

// It never changes, so a call that has begun is not affected by a PUT or a DELETE.
struct SavedFunction {
  std::string json;  // the definition, as it was sent
  decode::Definition definition;
  std::vector<Port> outputs;
  std::string version;  // the digest of its file

  const Contract& contract() const { return *definition.job.contract; }
};

// Another text each time, so that its digest tells nothing of the definition.
std::string function_file_of(const SavedFunction& function);

// Needs no device. Throws a Problem unless the file is whole, and in a known format.
SavedFunction read_function_file(const std::string& name, std::string_view content, Budget& budget);

}  // namespace clserve
