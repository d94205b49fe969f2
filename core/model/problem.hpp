#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace clserve {

enum class Code {
  Malformed,
  Unauthorized,
  Forbidden,
  NotFound,
  MethodNotAllowed,
  NotDone,
  Cancelled,
  Gone,
  PreconditionFailed,
  TooLarge,
  Invalid,
  Overflow,
  BuildFailed,
  OutOfBounds,
  KernelFault,
  Mismatch,
  Crashed,
  TimedOut,
  QueueFull,
  NoDevice,
  ShuttingDown,
  Damaged,
  DiskFull,
  DiskFailed,
  Internal,
  OutOfMemory,
};

struct CodeFacts {
  std::string_view name;
  int status;
  std::string_view title;
};

const CodeFacts& facts_of(Code code);

// One message of a compiler, at a place in the user's source.
struct Diagnostic {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::string severity;
  std::string message;
  std::string file;  // a header's path; empty for the source itself
};

// Why a request failed. It is thrown where the cause is known, and reaches the user as it is.
struct Problem : std::exception {
  Problem() = default;
  Problem(Code why, std::string cause, std::string culprit = {})
      : code(why), detail(std::move(cause)), field(std::move(culprit)) {}

  const char* what() const noexcept override { return detail.c_str(); }

  Code code = Code::Internal;
  std::string detail;  // the cause, and what to do
  std::string field;
  std::string opencl_error;
  std::string build_log;
  std::vector<Diagnostic> diagnostics;
  std::string public_detail;  // what a client that may not see the job's definition is told, if anything
  std::vector<std::string> columns;  // of a refused table: those that could be read
};

inline Problem invalid(std::string_view field, std::string detail) {
  return {Code::Invalid, std::move(detail), std::string(field)};
}

// Whether other data might not have had it, as it is neither the driver's nor the machine's.
inline bool is_of_values(const Problem& problem) {
  return problem.code == Code::Overflow || (problem.code == Code::Invalid && problem.opencl_error.empty());
}

// The problem, with its detail as a diagnostic at that place of an expression.
Problem at_place(Problem problem, Diagnostic place);

// The exception being handled, whatever its type, as a problem.
Problem current_problem();

}  // namespace clserve
