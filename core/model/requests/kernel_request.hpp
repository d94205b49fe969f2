// The fields of `op: kernel`.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "model/image.hpp"
#include "model/requests/array_spec.hpp"

namespace clserve {

struct Syntax;
namespace user_kernel {
class Prepared;
}

// Work-items by dimension, one to three; empty if not given.
using Extent = std::vector<std::uint64_t>;

// An expression, or a plain numeral, that is worked out once the job's numbers are known.
struct Formula {
  std::string field;
  std::string text;
  std::shared_ptr<const Syntax> syntax;  // of a function's, if it parses
};

// One size or several.
struct Sizes {
  std::string field;  // empty if not given
  Extent known;
  std::vector<Formula> formulas;  // in place of `known`; each may give several

  bool is_given() const { return !field.empty(); }
};

// What a request says of one struct.
struct Record {
  struct Member {
    std::string path;  // as in C: "lights[1].at"
    std::string field;
    Shape shape;
    std::vector<Formula> numbers;  // none for an array of structs, whose members follow
  };
  std::vector<Member> members;
};

struct ArgumentSpec {
  // Data is a value or an input: the kernel's signature says which. A list of arguments must say.
  enum class Role { Data, Value, In, Out, InOut, Scratch, Local, Null, Sampler };
  std::string name;   // the parameter's, or its position
  std::string field;  // "args.x"
  Role role = Role::Data;

  // Its content is one of these.
  std::optional<ArraySpec> data;
  std::vector<Formula> formulas;  // of a by-value number, or of each in a vector
  std::vector<Record> records;
  Sizes size;  // of Out, Scratch and Local
  Sampler sampler;

  bool is_list = false;             // of formulas or records
  std::optional<Problem> as_array;  // why formulas are no array, should the parameter want one
  std::optional<DType> dtype;
  bool reinterpret = false;
  std::optional<bool> normalized;

  std::optional<ArraySpec> expect;
  std::optional<Formula> expect_expr;
  double rtol = 0;
  double atol = 0;
  std::string store;

  static bool is_buffer(Role role) { return role >= Role::In && role <= Role::Scratch; }
  bool is_output() const { return role == Role::Out || role == Role::InOut; }
  bool has_expectation() const { return expect || expect_expr; }
};

struct ArgumentList {
  std::vector<ArgumentSpec> specs;
  bool positional = false;
};

struct LaunchSpec {
  std::string prefix;  // of its fields' names: "steps.0."
  std::string kernel;  // empty: the source's only one
  Sizes global;
  Sizes local;
  Sizes offset;
  bool round_up = false;
  ArgumentList args;  // of a step: those that are not the job's arguments of the same names
};

struct Step {
  static constexpr std::size_t most_loop_depth = 4;

  struct Swap {
    std::array<std::string, 2> names;
  };
  struct Assignment {
    Formula expr;
    std::string into;
  };
  struct Loop {
    Sizes times;
    std::string index;
    std::optional<Formula> until;
    std::uint64_t every = 1;
    std::vector<Step> steps;
  };
  std::string field;     // "steps.0.steps.1"
  std::uint32_t id = 0;  // counts all the job's steps from 0
  std::variant<LaunchSpec, Swap, Assignment, Loop> action;
};

struct Define {
  std::string name;
  std::string value;
  bool is_number = false;  // as the request wrote it
};

struct Sweep {
  std::vector<Sizes> locals;
  std::vector<std::vector<Define>> defines;  // for each name, its alternatives
};

struct KernelRequest {
  std::string source;
  std::map<std::string, std::string> headers;  // by path
  std::string options;
  ArgumentList args;
  LaunchSpec launch;  // of a job without steps
  std::optional<LaunchSpec> reference;
  std::vector<Step> steps;
  std::uint32_t step_count = 0;  // nested ones too
  std::optional<Sweep> sweep;
  std::optional<Formula> flops;
  bool build_only = false;
  bool sanitize = false;
  std::set<std::string> names;  // that its formulas, expressions and swaps mention

  // Of a function:
  std::shared_ptr<user_kernel::Prepared> prepared;  // in place of `source` and `headers`
  std::map<std::string, std::uint64_t> lengths;     // that its shapes name, in this call
};

}  // namespace clserve
