#include "server/decode/job.hpp"

#include <algorithm>

#include "server/decode/arrays.hpp"
#include "server/decode/kernel.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::uint32_t most_repeats = 10'000;
constexpr std::size_t most_label_bytes = 200;

struct OpFields {
  std::string op;
  Names fields;

  bool takes(std::string_view field) const { return std::ranges::find(fields, field) != fields.end(); }
};

OpFields any_job(std::string op, Names fields) {
  fields.insert(fields.begin(), "op");
  fields.insert(fields.end(), {"device", "timeout", "label", "ordered", "strict"});
  return {std::move(op), std::move(fields)};
}

OpFields built_in(std::string op, Names fields) {
  fields.insert(fields.end(), {"dtype", "local", "verify", "repeat", "rebuild", "store", "keep", "inline"});
  return any_job(std::move(op), std::move(fields));
}

const std::vector<OpFields>& op_table() {
  static const std::vector<OpFields> table{
      built_in("vector_add", {"a", "b"}),
      built_in("sum", {"a", "exact"}),
      built_in("mean", {"a"}),
      built_in("min", {"a"}),
      built_in("max", {"a"}),
      built_in("argmin", {"a"}),
      built_in("argmax", {"a"}),
      any_job("kernel", {"source", "kernel", "options", "global", "local", "round_up", "args", "reference",
                         "sweep", "repeat", "rebuild", "store", "keep", "inline"}),
      any_job("tune", {"dtype", "seconds"}),
      any_job("benchmark", {"max_n", "seconds"}),
  };
  return table;
}

const Names& job_fields() {
  static const Names names = [] {
    Names all;
    for (const OpFields& row : op_table()) {
      for (const std::string_view field : row.fields) {
        if (std::ranges::find(all, field) == all.end()) all.push_back(field);
      }
    }
    return all;
  }();
  return names;
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const OpFields& row : op_table()) names.push_back(row.op);
  return names;
}

const OpFields& read_op(Field& job) {
  Field* field = job.find("op");
  if (!field) {
    job.allow_only(job_fields(), "a job");
    throw invalid("op", str::format("The field 'op' is missing. It is one of {}.", str::join(op_names())));
  }
  const std::string op = field->string();
  const auto row = std::ranges::find(op_table(), op, &OpFields::op);
  if (row != op_table().end()) return *row;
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
  if (Field* local = job.find("local")) request.local = read_extent(*local);
  if (Field* repeat = job.find("repeat"))
    request.repeat = static_cast<std::uint32_t>(repeat->whole(1, most_repeats));
  if (Field* timeout = job.find("timeout")) request.timeout = read_timeout(*timeout);
  if (Field* store = job.find("store")) request.store = read_array_name(*store);
  if (Field* limit = job.find("inline")) request.inline_limit = limit->whole(0);
  if (Field* verify = job.find("verify")) request.verify = verify->boolean();
  if (Field* rebuild = job.find("rebuild")) request.rebuild = rebuild->boolean();
  if (Field* keep = job.find("keep")) request.keep = keep->boolean();
  if (Field* strict = job.find("strict")) request.strict = strict->boolean();
  if (Field* ordered = job.find("ordered")) request.ordered = ordered->boolean();
  if (Field* exact = job.find("exact")) request.exact = exact->boolean();
  if (Field* max_n = job.find("max_n")) request.max_n = max_n->whole(1);
  if (Field* seconds = job.find("seconds")) request.seconds = read_seconds(*seconds);
}

// -F column=volts for -F a.column=volts
void refuse_misplaced_array_field(Field& job, const OpFields& op) {
  for (const Field& field : job.members()) {
    if (op.takes(field.key()) || std::ranges::count(array_fields(), field.key()) == 0) continue;
    throw field.refusal(
        str::format("'{0}' is a field of an array, not of the job. Did you mean 'a.{0}'?", field.key()));
  }
}

const OpFields& op_that_takes(Field& job) {
  const OpFields& op = read_op(job);
  if (op.takes("a")) refuse_misplaced_array_field(job, op);
  job.allow_only(op.fields, "the op '" + op.op + "'", job_fields());
  return op;
}

}  // namespace

void check_field_names(Field& job) {
  if (job.find("op")) {
    op_that_takes(job);
  } else {
    job.allow_only(job_fields(), "a job");
  }
}

Request read_job(Field& job) {
  const OpFields& op = op_that_takes(job);
  Request request;
  request.op = op.op;
  request.room = job.intake().room();
  read_options(job, request);
  if (op.takes("source")) request.kernel = read_kernel(job);
  if (op.takes("a")) {
    if (request.local.size() > 1)
      throw invalid("local", "A built-in has one dimension, so 'local' must be one number.");
    request.a = read_array(job.require("a", "It is the array to work on, such as [1, 2, 3]."));
  }
  if (op.takes("b")) request.b = read_array(job.require("b", "It is the array or the number to add to 'a'."));
  return request;
}

}  // namespace clserve::decode
