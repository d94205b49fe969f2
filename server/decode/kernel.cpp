#include "server/decode/kernel.hpp"

#include <algorithm>

#include "formats/decimal.hpp"
#include "formats/elements.hpp"
#include "server/decode/arrays.hpp"
#include "server/decode/json.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

using Role = ArgumentSpec::Role;

const Names& argument_fields() {
  static const Names names = [] {
    Names all{"out", "inout", "in", "local", "expect", "rtol", "atol", "store"};
    all.insert(all.end(), array_fields().begin(), array_fields().end());
    return all;
  }();
  return names;
}

class ArgumentReader {
 public:
  // `compared`: outputs are compared even without an `expect`.
  ArgumentReader(Field& field, bool compared) : field_(field), compared_(compared) {
    argument_.name = field.key();
    argument_.field = field.name();
  }

  ArgumentSpec read() {
    if (is_file(field_) || field_.parsed().has_own_value() || !read_role()) read_plain();
    if (Field* dtype = field_.find("dtype")) argument_.dtype = dtype->dtype();
    return std::move(argument_);
  }

 private:
  Field* role_field(std::string_view key, Role role, const Names& fields) {
    Field* found = field_.find(key);
    if (!found) return nullptr;
    field_.allow_only(fields, str::format("an argument with '{}'", key), argument_fields());
    argument_.role = role;
    return found;
  }

  bool read_role() {
    if (Field* out = role_field("out", Role::Out, {"out", "dtype", "store", "expect", "rtol", "atol"})) {
      argument_.shape = out->wholes(0, most_dimensions);
      check_shape(argument_.shape, out->name());
      read_output_fields();
    } else if (Field* inout =
                   role_field("inout", Role::InOut, {"inout", "dtype", "store", "expect", "rtol", "atol"})) {
      argument_.data = read_array(*inout);
      read_output_fields();
    } else if (Field* local = role_field("local", Role::Local, {"local", "dtype"})) {
      argument_.shape = local->wholes(1, most_dimensions);
      check_shape(argument_.shape, local->name());
    } else if (Field* in = role_field("in", Role::In, {"in", "dtype"})) {
      argument_.data = read_array(*in);
    } else if (Field* value =
                   field_.find("generate") ? nullptr : role_field("value", Role::Value, {"value", "dtype"})) {
      if (!value->parsed().has_own_value()) throw value->must_be("a number, or a list for a vector type");
      argument_.data = read_array(*value);
    }
    return argument_.role != Role::Data;
  }

  void read_plain() {
    const bool is_array =
        field_.has_own_value() || std::ranges::any_of(Names{"generate", "array", "data", "head"},
                                                      [&](auto key) { return field_.find(key); });
    if (!is_array) field_.allow_only(argument_fields(), "an argument");
    for (const std::string_view key : {"store", "expect", "rtol", "atol"}) {
      if (const Field* extra = field_.find(key)) {
        throw extra->refusal(str::format(
            R"('{}' is only for an output. Make '{}' one, with {{"out": N}} or {{"inout": ARRAY}}.)",
            extra->name(), field_.name()));
      }
    }
    argument_.data = read_array(field_);
  }

  void read_output_fields() {
    if (Field* store = field_.find("store")) argument_.store = read_array_name(*store);
    if (Field* expect = field_.find("expect")) argument_.expect = read_array(*expect);
    argument_.rtol = read_tolerance("rtol");
    argument_.atol = read_tolerance("atol");
  }

  double read_tolerance(std::string_view key) {
    Field* field = field_.find(key);
    if (!field) return 0;
    if (!argument_.expect && !compared_) {
      throw field->refusal(
          str::format("'{}' is not used, as nothing is compared. Add '{}expect' or 'reference', or "
                      "leave it out.",
                      field->name(), field_.prefix()));
    }
    const double tolerance = field->finite_number();
    if (tolerance < 0) throw field->must_be("0 or more");
    return tolerance;
  }

  Field& field_;
  bool compared_;
  ArgumentSpec argument_;
};

// A form writes a list as args.0, args.1, ..., and no parameter's name starts with a digit.
bool is_positional(Field& args) {
  const auto numbered = [](const Field& field) { return !field.key().empty() && is_digit(field.key()[0]); };
  return args.get<Field::List>() ||
         (!args.members().empty() && std::ranges::all_of(args.members(), numbered));
}

ArgumentSpec read_positional(Field& args, std::size_t position, bool compared) {
  Field& entry =
      args.require(std::to_string(position), "Arguments in a list are numbered from 0, without gaps.");
  if (!is_file(entry))
    entry.object(R"({"value": 1024, "dtype": "uint32"} or {"in": [1, 2], "dtype": "float32"})");
  ArgumentSpec argument = ArgumentReader(entry, compared).read();
  entry.require("dtype", "When 'args' is a list, each entry says its dtype.");
  if (argument.role == Role::Data) argument.role = Role::In;
  return argument;
}

void read_arguments(Field& args, KernelRequest& kernel) {
  const bool compared = kernel.sweep || !kernel.reference.empty();
  if (!args.parsed().get<Field::List>()) args.object(R"({"x": [1, 2], "y": {"out": 2}})");
  kernel.positional = is_positional(args);
  for (Field& field : args.members()) {
    kernel.args.push_back(kernel.positional ? read_positional(args, kernel.args.size(), compared)
                                            : ArgumentReader(field, compared).read());
  }
}

// The items of a list; anything else stands for a list of itself.
std::vector<Field*> alternatives_in(Field& field) {
  if (!field.parsed().get<Field::List>()) return {&field};
  if (field.members().empty())
    throw field.refusal(str::format("'{}' is empty. List the values to try.", field.name()));
  std::vector<Field*> items;
  for (Field& item : field.members()) items.push_back(&item);
  return items;
}

std::vector<Define> read_defines(Field& field) {
  std::vector<Define> defines;
  for (Field* item : alternatives_in(field)) {
    const bool is_number = item->parsed().get<Field::Number>() != nullptr;
    if (!is_number && !item->get<std::string>()) throw item->must_be("a number or a string");
    const std::string value = is_number ? item->numeral() : item->string();
    // A form may write 010, .5 or inf, which the report can repeat only as strings.
    defines.push_back({field.key(), value, is_number && is_json(value)});
  }
  return defines;
}

Sweep read_sweep(Field& field) {
  field.object(R"({"local": [32, 64], "defines": {"TILE": [2, 4]}})")
      .allow_only({"local", "defines"}, "a sweep");
  Sweep sweep;
  if (Field* locals = field.find("local")) {
    for (Field* local : alternatives_in(*locals)) sweep.locals.push_back(read_extent(*local));
  }
  if (Field* defines = field.find("defines")) {
    for (Field& define : defines->object(R"({"TILE": [2, 4]})").members())
      sweep.defines.push_back(read_defines(define));
  }
  if (sweep.locals.empty() && sweep.defines.empty())
    throw field.refusal("'sweep' has nothing to try. Give it 'local', 'defines' or both.");
  return sweep;
}

}  // namespace

Extent read_extent(Field& field) {
  Extent extent = field.wholes(1, 3);
  if (extent.empty())
    throw field.refusal(str::format("'{}' is empty. Give one to three sizes.", field.name()));
  return extent;
}

KernelRequest read_kernel(Field& job) {
  KernelRequest kernel;
  kernel.source = job.require("source", "It holds the OpenCL C text; with curl, use -F source=@file.cl.")
                      .nonempty_string();
  if (Field* name = job.find("kernel")) kernel.name = name->nonempty_string();
  if (Field* options = job.find("options")) kernel.options = options->string();
  if (Field* reference = job.find("reference")) kernel.reference = reference->nonempty_string();
  if (Field* global = job.find("global")) kernel.global = read_extent(*global);
  if (Field* round_up = job.find("round_up")) kernel.round_up = round_up->boolean();
  if (Field* sweep = job.find("sweep")) kernel.sweep = read_sweep(*sweep);
  if (Field* args = job.find("args")) read_arguments(*args, kernel);
  return kernel;
}

}  // namespace clserve::decode
