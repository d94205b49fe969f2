#pragma once

#include <string>

#include "model/problem.hpp"
#include "opencl/api.hpp"

namespace clserve::cl {

// "CL_OUT_OF_RESOURCES"
std::string error_name(cl_int status);

// A problem that carries the status as its `opencl_error`.
Problem problem_with(cl_int status, Code code, std::string detail);

// out_of_memory if the status says so, else internal.
Problem failure_of(cl_int status, const char* call);

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw failure_of(status, call);
}

// A problem after which the context must not be used again, whatever its code. OpenCL promises nothing once a
// command has ended in an error, and after a failed wait commands may still be at work on memory that is
// gone.
struct QueueFailure : Problem {
  explicit QueueFailure(Problem problem) : Problem(std::move(problem)) {}
};

constexpr bool is_shortage(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

// Calls a clCreate... function, whose last parameter receives the status.
template <class Owner, class Function, class... Arguments>
Owner create(const char* call, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owner made(function(arguments..., &status));
  check(status, call);
  return made;
}

// Calls a clGet...Info function for a value of a fixed size.
template <class Value, class Function, class... Arguments>
Value query(const char* call, Function function, Arguments... arguments) {
  Value value{};
  check(function(arguments..., sizeof value, &value, nullptr), call);  // NOLINT(bugprone-sizeof-expression)
  return value;
}

template <class Function, class... Arguments>
std::string query_text(const char* call, Function function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), call);
  std::string text(size, '\0');
  if (size > 0) check(function(arguments..., size, text.data(), nullptr), call);
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

}  // namespace clserve::cl
