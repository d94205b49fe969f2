#include "server/decode/kernel/arguments.hpp"

#include <algorithm>

#include "formats/elements.hpp"
#include "server/decode/arrays.hpp"
#include "server/decode/kernel/records.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

using Role = ArgumentSpec::Role;

constexpr std::size_t widest_vector = 16;

const Names& argument_fields() {
  static const Names names = [] {
    Names all{"out",    "inout", "in",   "scratch", "local",       "fields",    "sampler",
              "expect", "rtol",  "atol", "store",   "reinterpret", "normalized"};
    all.insert(all.end(), array_fields().begin(), array_fields().end());
    return all;
  }();
  return names;
}

Sampler read_sampler(Field& field) {
  field.object(R"({"filter": "linear"})").allow_only({"normalized", "address", "filter"}, "a sampler");
  const auto choice = [](Field& word, const std::vector<std::string>& words) {
    const auto found = std::ranges::find(words, str::lowercase(word.string()));
    if (found == words.end()) throw word.must_be("one of " + str::join(words));
    return found - words.begin();
  };
  Sampler sampler;
  if (Field* normalized = field.find("normalized")) sampler.normalized = normalized->boolean();
  if (Field* filter = field.find("filter")) sampler.linear = choice(*filter, {"nearest", "linear"}) == 1;
  Field* address = field.find("address");
  if (!address) return sampler;
  sampler.address = static_cast<Sampler::Address>(
      choice(*address, {Sampler::address_names.begin(), Sampler::address_names.end()}));
  if (sampler.normalized || sampler.address < Sampler::Address::Repeat) return sampler;
  throw address->refusal(
      str::format("OpenCL repeats an image only for coordinates from 0 to 1. Set '{}normalized' to true.",
                  field.prefix()));
}

class ArgumentReader {
 public:
  ArgumentReader(Field& field, FormulaReader& formulas, bool compared)
      : field_(field), formulas_(formulas), compared_(compared) {
    argument_.name = field.key();
    argument_.field = field.name();
  }

  ArgumentSpec read() {
    if (!is_file(field_)) parsed_with_formulas(field_);
    take_flags(field_);
    if (Field* dtype = field_.find("dtype")) argument_.dtype = dtype->dtype();
    if (field_.get<Field::Null>()) {
      field_.allow_only({}, "null", argument_fields());
      argument_.role = Role::Null;
    } else if (field_.has_own_value() || !read_role()) {
      read_plain();
    }
    return std::move(argument_);
  }

 private:
  void take_flags(Field& field) {
    argument_.reinterpret |= field.take_flag("reinterpret").value_or(false);
    if (const auto normalized = field.take_flag("normalized")) argument_.normalized = normalized;
  }

  Field* role_field(std::string_view key, Role role, const Names& fields) {
    Field* found = field_.find(key);
    if (!found) return nullptr;
    field_.allow_only(fields, str::format("an argument with '{}'", key), argument_fields());
    argument_.role = role;
    return found;
  }

  bool read_role() {
    if (Field* out = role_field("out", Role::Out, {"out", "dtype", "store", "expect", "rtol", "atol"})) {
      read_size(*out, 0);
      read_output_fields();
    } else if (Field* inout =
                   role_field("inout", Role::InOut, {"inout", "dtype", "store", "expect", "rtol", "atol"})) {
      read_content(*inout);
      read_output_fields();
    } else if (Field* scratch = role_field("scratch", Role::Scratch, {"scratch", "dtype"})) {
      read_size(*scratch, 0);
    } else if (Field* local = role_field("local", Role::Local, {"local", "dtype"})) {
      read_size(*local, 1);
    } else if (Field* sampler = role_field("sampler", Role::Sampler, {"sampler"})) {
      argument_.sampler = read_sampler(*sampler);
    } else if (Field* in = role_field("in", Role::In, {"in", "dtype"})) {
      read_content(*in);
    } else if (Field* value =
                   field_.find("generate") ? nullptr : role_field("value", Role::Value, {"value", "dtype"})) {
      if (!parsed_with_formulas(*value).has_own_value() && !value->find("fields"))
        throw value->must_be("a number, or a list for a vector type");
      read_content(*value);
    }
    return argument_.role != Role::Data;
  }

  void read_size(Field& size, std::uint64_t least) {
    argument_.size = formulas_.sizes(size, least, most_dimensions);
    check_shape(argument_.size.known, size.name());
  }

  void read_plain() {
    const bool has_content =
        field_.has_own_value() ||
        std::ranges::any_of(Names{"generate", "array", "data", "head", "fields", "input"},
                            [&](auto key) { return field_.find(key); });
    if (!has_content) field_.allow_only(argument_fields(), "an argument");
    for (const std::string_view key : {"store", "expect", "rtol", "atol"}) {
      if (const Field* extra = field_.find(key)) {
        throw extra->refusal(str::format(
            R"('{}' is only for an output. Make '{}' one, with {{"out": N}} or {{"inout": ARRAY}}.)",
            extra->name(), field_.name()));
      }
    }
    read_content(field_);
  }

  // An array, formulas or structs.
  void read_content(Field& content) {
    if (!is_file(content)) parsed_with_formulas(content);
    take_flags(content);
    if (content.find("fields")) return read_struct(content);
    try {
      argument_.data = read_kernel_array(content);
    } catch (const Problem& problem) {
      if (problem.code != Code::Invalid || !read_instead_of_array(content)) throw;
      if (argument_.role == Role::In || argument_.role == Role::InOut) {
        if (argument_.records.empty()) throw;
      }
      argument_.as_array = problem;
    }
  }

  bool read_instead_of_array(Field& content) {
    const auto is_formula = [](Field& field) {
      const std::string* text = field.get<std::string>();
      return text ? !str::trim(*text).empty() && text->size() <= FormulaReader::longest_formula
                  : field.get<bool>() || field.get<Field::Number>();
    };
    if (is_formula(content) && !content.get<Field::Number>() &&
        content.members().size() == (content.find("dtype") ? 1U : 0U)) {
      Field lone = content.without_members();
      argument_.formulas = {formulas_.formula(lone)};
      return true;
    }
    if (!content.becomes_list()) return false;
    argument_.is_list = true;
    std::vector<Field*> items;
    for (Field& item : content.members()) {
      if (item.key() != "dtype") items.push_back(&item);
    }
    if (!items.empty() && items.front()->find("fields")) {
      for (Field* item : items) read_struct(*item);
      return true;
    }
    if (items.empty() || items.size() > widest_vector) return false;
    for (Field* item : items) {
      if (!is_formula(*item)) return false;
      argument_.formulas.push_back(formulas_.formula(*item));
    }
    return true;
  }

  void read_struct(Field& field) {
    field.object(R"({"fields": {"gain": 2}})").allow_only({"fields"}, "a struct", argument_fields());
    argument_.records.push_back(
        read_record(field.require("fields", "It holds the struct's values by name."), formulas_));
  }

  void read_output_fields() {
    if (Field* store = field_.find("store")) argument_.store = read_array_name(*store);
    if (Field* expect = field_.find("expect")) read_expectation(*expect);
    argument_.rtol = read_tolerance("rtol");
    argument_.atol = read_tolerance("atol");
  }

  void read_expectation(Field& expect) {
    Field* expr = is_file(expect) ? nullptr : expect.parsed().find("expr");
    if (!expr) {
      argument_.expect = read_kernel_array(expect);
      return;
    }
    expect.object(R"({"expr": "a * x + y"})")
        .allow_only({"expr"}, "an 'expect' with 'expr'", argument_fields());
    argument_.expect_expr = formulas_.expression(*expr);
  }

  double read_tolerance(std::string_view key) {
    Field* field = field_.find(key);
    if (!field) return 0;
    if (!argument_.has_expectation() && !compared_) {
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
  FormulaReader& formulas_;
  bool compared_;
  ArgumentSpec argument_;
};

// Only a driver that reports no signatures needs dtypes and roles, but the list must work on every driver.
void complete_positional(Field& entry, ArgumentSpec& argument) {
  if (argument.role == Role::Null || argument.role == Role::Sampler || !argument.records.empty()) return;
  entry.require("dtype", "When 'args' is a list, each entry says its dtype.");
  if (argument.role == Role::Data) argument.role = argument.formulas.empty() ? Role::In : Role::Value;
}

template <class ReadOne>
ArgumentList read_each(Field& args, std::string_view example, ReadOne read_one) {
  if (!args.parsed().get<Field::List>()) args.object(example);
  ArgumentList list{.positional = args.is_numbered()};
  if (list.positional) {
    for (Field* item : args.items()) list.specs.push_back(read_one(*item, true));
  } else {
    for (Field& field : args.members()) list.specs.push_back(read_one(field, false));
  }
  return list;
}

}  // namespace

ArgumentList read_job_arguments(Field& args, FormulaReader& formulas, bool compared) {
  return read_each(args, R"({"x": [1, 2], "y": {"out": 2}})", [&](Field& field, bool positional) {
    if (positional && !is_file(field) && !parsed_with_formulas(field).get<Field::Null>())
      field.object(R"({"value": 1024, "dtype": "uint32"} or {"in": [1, 2], "dtype": "float32"})");
    ArgumentSpec argument = ArgumentReader(field, formulas, compared).read();
    if (positional) complete_positional(field, argument);
    return argument;
  });
}

ArgumentList read_step_arguments(Field& args, FormulaReader& formulas) {
  return read_each(args, R"({"src": "u", "n": 64})", [&](Field& field, bool /*positional*/) {
    ArgumentSpec argument = ArgumentReader(field, formulas, false).read();
    const auto* numerals =
        argument.data && !argument.data->stored ? std::get_if<Numerals>(&argument.data->content) : nullptr;
    const bool is_array = argument.data && !(numerals && numerals->shape.empty());
    if (!is_array && !ArgumentSpec::is_buffer(argument.role)) return argument;
    throw field.refusal(str::format(
        R"(A step has no buffers of its own. Put '{}' among the job's 'args', and give its name here.)",
        field.name()));
  });
}

}  // namespace clserve::decode
