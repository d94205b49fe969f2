#include "server/decode/job.hpp"

#include <algorithm>

#include "server/decode/arrays.hpp"
#include "server/decode/kernel.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::uint32_t most_repeats = 10'000;

struct OpFields {
  std::string op;
  Names fields;

  bool takes(std::string_view field) const { return std::ranges::find(fields, field) != fields.end(); }
};

OpFields built_in(std::string op, Names fields) {
  fields.insert(fields.begin(), "op");
  fields.insert(fields.end(), {"device", "dtype", "local", "verify", "repeat", "rebuild", "store", "keep",
                               "inline", "timeout"});
  return {std::move(op), std::move(fields)};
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
      {"kernel",
       {"op", "source", "kernel", "options", "global", "local", "round_up", "args", "reference", "sweep",
        "device", "repeat", "rebuild", "store", "keep", "inline", "timeout"}},
      {"tune", {"op", "dtype", "seconds", "device", "timeout"}},
      {"benchmark", {"op", "max_n", "seconds", "device", "timeout"}},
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

void read_options(Field& job, Request& request) {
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

}  // namespace

Request read_job(Field& job, const ArrayStore& arrays) {
  const OpFields& op = read_op(job);
  if (op.takes("a")) refuse_misplaced_array_field(job, op);
  job.allow_only(op.fields, "the op '" + op.op + "'", job_fields());
  Request request;
  request.op = op.op;
  request.room = job.intake().room();
  read_options(job, request);
  if (op.takes("source")) request.kernel = read_kernel(job, arrays);
  if (op.takes("a")) {
    if (request.local.size() > 1)
      throw invalid("local", "A built-in has one dimension, so 'local' must be one number.");
    request.a = read_array(job.require("a", "It is the array to work on, such as [1, 2, 3]."), arrays);
  }
  if (op.takes("b"))
    request.b = read_array(job.require("b", "It is the array or the number to add to 'a'."), arrays);
  return request;
}

}  // namespace clserve::decode
