// A job as the user asked for it, with every field of the right type.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/requests/contract.hpp"

namespace clserve {

struct NamedArray {
  std::string name;
  ArraySpec spec;
};

struct Expression {
  std::string name;  // empty for a job's only one
  std::string field;
  std::string text;
  std::string store;
  std::shared_ptr<const Syntax> syntax;

  bool is_output() const { return !name.starts_with('_'); }
};

struct Request {
  std::string op;
  std::string label;
  std::string device;  // empty: the default
  std::optional<DType> dtype;
  Extent local;  // of a built-in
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
  std::optional<double> seconds;  // for `tune` or `benchmark` to spend; the most that a kernel job may take

  // Of a function:
  std::shared_ptr<const Contract> contract;
  bool is_trial = false;     // of its definition, before that is saved
  std::uint64_t caller = 0;  // the token that may fetch the job without being admin's

  std::shared_ptr<const Budget::Lease> room;  // for its fields and strings, as long as the job keeps them
};

// Whatever the op: every array that the request gives, and every name that it stores an output under.
std::vector<ArraySpec*> arrays_in(Request& request);
std::set<std::string> names_stored_by(const Request& request);
std::size_t count_outputs(const Request& request);

}  // namespace clserve
