#include "server/decode/job.hpp"

#include <algorithm>

#include "ops/op_table.hpp"
#include "server/decode/arrays.hpp"
#include "server/decode/eval.hpp"
#include "server/decode/kernel/formulas.hpp"
#include "server/decode/kernel/kernel.hpp"
#include "server/decode/parameter.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::uint32_t most_repeats = 10'000;
constexpr std::size_t most_label_bytes = 200;

const Names& job_fields() {
  static const Names names = [] {
    Names all;
    for (const Op& op : ops()) {
      for (const std::string& field : op.fields) {
        if (std::ranges::find(all, field) == all.end()) all.push_back(field);
      }
    }
    return all;
  }();
  return names;
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const Op& op : ops()) names.push_back(op.name);
  return names;
}

const Op& read_op(Field& job) {
  Field* field = job.find("op");
  if (!field) {
    job.allow_only(job_fields(), "a job");
    throw invalid("op", str::format("The field 'op' is missing. It is one of {}.", str::join(op_names())));
  }
  const std::string op = field->string();
  if (const Op* row = op_named(op)) return *row;
  if (function_named(op) && !op.starts_with('_') && op != "add") {
    throw field->refusal(str::format(
        R"x({0} is a function, not an op. Use it in an expression: {{"op": "eval", "expr": "{0}(...)"}}.)x",
        op));
  }
  const auto meant = op == "add" ? "vector_add" : str::nearest(op, op_names());
  throw field->refusal(str::format("There is no op {}.{} The ops are {}.", str::quote(op),
                                   str::suggestion(meant), str::join(op_names())));
}

std::string read_device(Field& field) {
  if (field.get<Field::Number>()) return std::to_string(field.whole(0));
  if (!field.get<Field::Part>() && !field.get<std::string>())
    throw field.must_be("a device's id, 'gpu', 'cpu', 'any' or part of a name");
  return field.nonempty_string();
}

double read_timeout(Field& field) {
  const double seconds = field.finite_number();
  if (seconds <= 0) throw field.must_be("more than 0 seconds");
  return seconds;
}

double read_seconds(Field& field) {
  const double seconds = field.finite_number();
  if (seconds <= 0 || seconds > 3600) throw field.must_be("more than 0 and at most 3600");
  return seconds;
}

std::string read_label(Field& field) {
  std::string label = field.string();
  if (label.size() <= most_label_bytes) return label;
  throw field.refusal(str::format("'label' has {} bytes, but may have at most {}. Shorten it.", label.size(),
                                  most_label_bytes));
}

void read_options(Field& job, Request& request) {
  if (Field* label = job.find("label")) request.label = read_label(*label);
  if (Field* device = job.find("device")) request.device = read_device(*device);
  if (Field* dtype = job.find("dtype")) request.dtype = dtype->dtype();
  if (Field* local = job.find("local"); local && !job.find("source")) request.local = read_extent(*local);
  if (Field* repeat = job.find("repeat"))
    request.repeat = static_cast<std::uint32_t>(repeat->whole(1, most_repeats));
  if (Field* timeout = job.find("timeout")) request.timeout = read_timeout(*timeout);
  if (Field* store = job.find("store"); store && !job.find("expr")) request.store = read_array_name(*store);
  if (Field* limit = job.find("inline")) request.inline_limit = limit->whole(0);
  if (Field* verify = job.find("verify")) request.verify = verify->boolean();
  if (Field* rebuild = job.find("rebuild")) request.rebuild = rebuild->boolean();
  if (Field* keep = job.find("keep")) request.keep = keep->boolean();
  if (Field* strict = job.find("strict")) request.strict = strict->boolean();
  if (Field* ordered = job.find("ordered")) request.ordered = ordered->boolean();
  if (Field* max_n = job.find("max_n")) request.max_n = max_n->whole(1);
  if (Field* seconds = job.find("seconds"))
    request.seconds = job.find("source") ? read_timeout(*seconds) : read_seconds(*seconds);
}

// -F column=volts for -F a.column=volts
void refuse_misplaced_array_field(Field& job, const Op& op) {
  for (const Field& field : job.members()) {
    if (op.takes(field.key()) || std::ranges::count(array_fields(), field.key()) == 0) continue;
    throw field.refusal(
        str::format("'{0}' is a field of an array, not of the job. Did you mean 'a.{0}'?", field.key()));
  }
}

// -F a=@a.npy for -F args.a=@a.npy. Were it just left out, a stored array would take its place.
void refuse_misplaced_argument(Field& job, const Op& op) {
  for (const Field& field : job.members()) {
    const std::string& key = field.key();
    if (op.takes(key)) continue;
    if (str::nearest(key, op.fields) || (key.size() > 1 && std::ranges::count(job_fields(), key) > 0)) return;
    throw field.refusal(str::format(
        "There is no field {}. An expression's arrays and numbers go in 'args', as {}, and a file's options "
        "beside it, as 'args.x.column'. The fields of the op 'eval' are: {}.",
        str::quote(key), str::quote("args." + key), str::join(op.fields)));
  }
}

const Op& checked_op(Field& job) {
  const Op& op = read_op(job);
  if (op.kind == Op::Kind::Eval) refuse_misplaced_argument(job, op);
  if (op.takes("a")) refuse_misplaced_array_field(job, op);
  job.allow_only({op.fields.begin(), op.fields.end()}, "the op '" + op.name + "'", job_fields());
  return op;
}

}  // namespace

void check_field_names(Field& job) {
  if (job.find("op")) {
    checked_op(job);
  } else {
    job.allow_only(job_fields(), "a job");
  }
}

Request read_job(Field& job) {
  const Op& op = checked_op(job);
  Request request;
  request.op = op.name;
  request.room = job.context().room();
  if (op.takes("source"))
    job.require("source", "It holds the OpenCL C text; with curl, use -F source=@file.cl.");
  read_options(job, request);
  if (op.takes("source")) request.kernel = read_kernel(job);
  if (op.kind == Op::Kind::Eval) read_eval(job, request);
  for (const std::string& name : op.arrays) {
    request.arrays.push_back(
        {name, read_array(job.require(name, name == "a" ? "It is the array to work on, such as [1, 2, 3]."
                                                        : "It is the array or the number to go with 'a'."))});
  }
  for (const std::string& name : op.parameters) {
    if (name == "q")
      job.require(name, "It is a number from 0 to 1, or a list of them, such as [0.25, 0.75].");
    if (Field* parameter = job.find(name))
      request.parameters[name] = read_parameter(*parameter, *op.function);
  }
  return request;
}

}  // namespace clserve::decode
