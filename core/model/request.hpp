// A job as the user asked for it, with every field of the right type.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/array_spec.hpp"

namespace clserve {

// Work-items by dimension, one to three; empty if not given.
using Extent = std::vector<std::uint64_t>;

struct ArgumentSpec {
  // Data is a value or an input: the kernel's signature says which. A list of arguments must say.
  enum class Role { Data, Value, In, Out, InOut, Local };
  std::string name;   // the parameter's, or its position
  std::string field;  // "args.x"
  Role role = Role::Data;
  std::optional<ArraySpec> data;  // for all but Out and Local
  Shape shape;                    // for Out and Local
  std::optional<DType> dtype;
  std::optional<ArraySpec> expect;
  double rtol = 0;
  double atol = 0;
  std::string store;

  bool is_output() const { return role == Role::Out || role == Role::InOut; }
};

struct Define {
  std::string name;
  std::string value;
  bool is_number = false;  // as the request wrote it
};

struct Sweep {
  std::vector<Extent> locals;
  std::vector<std::vector<Define>> defines;  // for each name, its alternatives
};

struct KernelRequest {
  std::string source;
  std::string name;  // empty: the source's only kernel
  std::string options;
  std::string reference;
  Extent global;
  bool round_up = false;
  bool positional = false;  // `args` was a list
  std::vector<ArgumentSpec> args;
  std::optional<Sweep> sweep;
};

struct NamedArray {
  std::string name;
  ArraySpec spec;
};

struct Expression {
  std::string name;  // empty for a job's only one
  std::string field;
  std::string text;
  std::string store;

  bool is_output() const { return !name.starts_with('_'); }
};

struct Request {
  std::string op;
  std::string label;
  std::string device;  // empty: the default
  std::optional<DType> dtype;
  Extent local;
  std::optional<std::uint32_t> repeat;
  std::optional<double> timeout;
  std::string store;
  std::uint64_t inline_limit = 4096;
  bool verify = false;
  bool rebuild = false;
  bool keep = true;
  bool strict = false;
  bool ordered = false;

  std::vector<NamedArray> arrays;                 // of a built-in; lone numbers too
  std::map<std::string, std::string> parameters;  // of an op that calls a function, each as an expression
  std::vector<Expression> expressions;
  std::optional<KernelRequest> kernel;
  std::optional<std::uint64_t> max_n;
  std::optional<double> seconds;  // for `tune` or `benchmark` to spend

  std::shared_ptr<const Budget::Lease> room;  // for its fields and strings, as long as the job keeps them
};

// Whatever the op: every array that the request gives, and every name that it stores an output under.
std::vector<ArraySpec*> arrays_in(Request& request);
std::set<std::string> names_stored_by(const Request& request);
std::size_t count_outputs(const Request& request);

}  // namespace clserve
