#include "server/decode/arrays.hpp"

#include <algorithm>

#include "formats/elements.hpp"
#include "formats/text/decimal.hpp"
#include "formats/text/numerals.hpp"
#include "jobs/stored/array_store.hpp"
#include "server/decode/fields/json.hpp"
#include "server/decode/file_options.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

Names npy_fields() {
  Names names = column_fields();
  names.insert(names.end(), {"raw", "dtype"});
  return names;
}

Names file_fields() {
  Names names = npy_fields();
  names.insert(names.end(), text_fields().begin(), text_fields().end());
  return names;
}

// A table may start with a bracket too: "[Data]", or "[12:00:01] 5".
bool looks_like_json(std::string_view text) {
  text = str::trim(text);
  if (text.starts_with('{')) return str::trim(text.substr(1)).find_first_of("\"'}") == 0;
  if (!text.starts_with('[')) return false;
  const std::string_view inside = str::trim(text.substr(1));
  const std::size_t past_number = inside.find_first_not_of("0123456789+-.eE");
  if (past_number == std::string_view::npos) return true;
  if (past_number > 0 && is_digit(inside[past_number - 1])) {
    const std::string_view after = str::trim(inside.substr(past_number));
    return text.ends_with(']') || after.starts_with(',');
  }
  const auto starts = [&](std::string_view word) { return inside.starts_with(word); };
  return std::ranges::any_of(
      Names{"[", "]", "{", "\"", "NaN", "Infinity", "-Infinity", "null", "true", "false"}, starts);
}

class ArrayReader {
 public:
  // The content of a JSON file is read with the `missing` beside that.
  explicit ArrayReader(Field& field, Missing missing = Missing::Refuse)
      : field_(field), budget_(field.context().budget()), missing_(missing) {
    spec_.field = field.name();
  }

  ArraySpec read(std::uint64_t known_width = 0) {
    const bool file = is_file(field_);
    if (!file) field_.parsed();
    if (Field* dtype = field_.find("dtype")) spec_.dtype = dtype->dtype();
    if (field_.find("missing")) missing_ = read_missing(field_);
    if (missing_ == Missing::Skip) field_.context().count_skipping(field_.prefix() + "missing");
    if (file) {
      read_file(*field_.get<Field::Part>(), known_width);
    } else if (field_.has_own_value()) {
      spec_.content = without_nulls(numerals_in(field_));
      allow_only({"dtype", "missing"}, "a list or a number");
    } else {
      read_object();
    }
    if (auto* table = std::get_if<Numerals>(&spec_.content))
      table->columns = table->columns.counted_in(budget_);
    if (auto* array = std::get_if<Array>(&spec_.content)) array->columns = array->columns.counted_in(budget_);
    return std::move(spec_);
  }

 private:
  void allow_only(const Names& names, std::string_view form) {
    field_.allow_only(names, form, array_fields());
  }

  Numerals numerals_in(Field& field) {
    if (const Field::Numbers* numbers = field.parsed().get<Field::Numbers>()) {
      if (const auto* flaw = std::get_if<Field::NotAnArray>(numbers)) throw Problem(flaw->problem);
      return std::get<Numerals>(*numbers);
    }
    if (const auto* number = field.get<Field::Number>()) return lone_numeral(number->numeral, budget_);
    const std::string* text = field.get<std::string>();
    if (text && is_special_number(*text)) return lone_numeral(*text, budget_);
    Problem problem = field.must_be("an array: a list such as [1, 2, 3], a number, a file or an object");
    if (text) {
      const std::string_view word =
          text->size() <= 60 && text->find_first_of(",\n") == std::string::npos && !text->empty()
              ? std::string_view(*text)
              : "NAME";
      problem.detail +=
          str::format(R"( To send a file with curl, put @ before its name: -F {0}=@{1}. A stored array is )"
                      R"({{"array": "{1}"}}, or -F {0}.array={1}.)",
                      field.name(), word.substr(word.starts_with('@') ? 1 : 0));
    }
    throw std::move(problem);
  }

  Numerals without_nulls(Numerals list) {
    const std::uint64_t gaps = settle_gaps(list, missing_, field_.name(), field_.prefix(), budget_);
    if (missing_ != Missing::Refuse) spec_.text = {.missing = gaps};
    return list;
  }

  // Beside `data`, `columns` names the columns, as in a result. It does not choose among them.
  Numerals with_names(Numerals table) {
    Field* names = field_.find("columns");
    if (!names) return table;
    table.columns = Columns(read_items(*names));
    const std::size_t count = table.columns.size();
    if (!table.shape.empty() && (count == table.shape.back() || (count == 1 && table.shape.size() == 1)))
      return table;
    throw names->refusal(
        str::format("'{}' has {} names, but the data has the shape {}. Name each column, or leave it out.",
                    names->name(), count, to_string(table.shape)));
  }

  void read_object() {
    if (Field* kind = field_.find("generate")) {
      spec_.content = read_generator(*kind);
    } else if (Field* name = field_.find("array")) {
      refuse_column_choice();
      allow_only({"array", "dtype"}, "a stored array");
      spec_.stored = {read_array_name(*name), name->name()};
    } else if (Field* data = field_.find("data")) {
      allow_only({"data", "dtype", "shape", "url", "columns", "missing"}, "an array with 'data'");
      spec_.content = with_names(without_nulls(read_result(*data)));
    } else if (field_.find("input")) {
      throw field_.refusal(
          str::format("'{}' is an input, which only a function's argument can be. Save the job with PUT "
                      "/v1/functions/NAME.",
                      field_.name()));
    } else if (field_.find("head") || (field_.find("shape") && spec_.dtype)) {
      throw field_.refusal(str::format(
          R"('{}' is a result without its 'data'; 'head' holds only the first values. Raise 'inline' in the job that )"
          R"(made it, send the content of its 'url', or give that job "store": "NAME" and send {{"array": "NAME"}}.)",
          field_.name()));
    } else {
      field_.allow_only(array_fields(), "an array");
      throw field_.refusal(
          str::format("'{}' holds no array. Give it a list, a file, or one of the fields 'data', "
                      "'array' and 'generate'.",
                      field_.name()));
    }
  }

  // The usual advice, to leave the field out, would silently give the statistic of all the columns.
  void refuse_column_choice() {
    for (const std::string_view key : column_fields()) {
      const Field* choice = field_.find(key);
      if (!choice) continue;
      throw choice->refusal(str::format(
          R"x('{}' is for files. Choose among a stored array's columns in an expression: op=eval with mean(day["temp"]), or mean(day[:, 2]).)x",
          choice->name()));
    }
  }

  Generator read_generator(Field& kind) {
    Generator generator;
    const std::string name = kind.string();
    if (name == "range") {
      allow_only({"generate", "n", "start", "step", "dtype"}, "a generated range");
      if (Field* start = field_.find("start")) generator.start = start->numeral();
      if (Field* step = field_.find("step")) generator.step = step->numeral();
    } else if (name == "fill") {
      allow_only({"generate", "n", "value", "dtype"}, "a generated fill");
      generator.kind = Generator::Kind::Fill;
      generator.value = field_.require("value", "It is the number to fill the array with.").numeral();
    } else if (name == "random") {
      allow_only({"generate", "n", "seed", "dtype"}, "a generated random array");
      generator.kind = Generator::Kind::Random;
      if (Field* seed = field_.find("seed"))
        generator.seed = seed->whole(0, std::numeric_limits<std::uint64_t>::max());
    } else {
      throw kind.refusal(str::format("There is no generator {}.{} There are range, fill and random.",
                                     str::quote(name),
                                     str::suggestion(str::nearest(name, {"range", "fill", "random"}))));
    }
    Field& count = field_.require("n", "It is the number of elements to generate.");
    generator.n = count.whole(0);
    check_shape({generator.n}, count.name());
    return generator;
  }

  Numerals read_result(Field& data) {
    Numerals numerals = numerals_in(data);
    if (!data.members().empty()) throw data.must_be("only a list or a number");
    Field* given = field_.find("shape");
    if (!given) return numerals;
    Shape shape = given->wholes(0, most_nesting);
    if (shape == numerals.shape) return numerals;
    check_shape(shape, given->name());
    const bool flat = numerals.shape.size() == 1 || count_of(shape) == 0;  // [] says nothing of later lengths
    if (!flat || count_of(shape) != count_of(numerals.shape)) {
      throw given->refusal(str::format("'{}' is {}, but '{}' has the shape {}. Correct it, or leave it out.",
                                       given->name(), to_string(shape), data.name(),
                                       to_string(numerals.shape)));
    }
    numerals.shape = std::move(shape);
    return numerals;
  }

  void read_file(const Field::Part& part, std::uint64_t known_width) {
    Upload& upload = *part.upload;
    check_file_options(field_);
    Field* raw = field_.find("raw");
    const bool is_raw = raw && raw->boolean();
    if (is_raw) check_raw_file(field_, upload);
    if (upload.is_npy()) {
      allow_only(npy_fields(), "a .npy file");
      spec_.content = upload.take_npy(read_column_choice(field_), spec_.dtype);
    } else if (is_raw) {
      Array values = upload.take_raw(spec_.dtype.value());
      if (Field* shape = field_.find("shape")) values.shape = read_raw_shape(*shape, values.count());
      spec_.content = std::move(values);
    } else {
      const bool form_typed = part.form_typed;
      read_text(field_.take_text(), form_typed, known_width);
    }
  }

  void read_text(const Text& whole, bool form_typed, std::uint64_t known_width) {
    TableOptions options = read_table_options(field_);
    options.known_width = known_width;
    const Text text = without_lines(whole, options.skip_lines.value_or(0));
    blank_zero_padding(text);
    if (const std::string advice = binary_advice(text.view()); !advice.empty()) {
      throw field_.refusal(str::format("'{}' is {}.", field_.name(), advice));
    }
    if (looks_like_json(text.view())) {
      allow_only({"dtype", "raw", "missing"}, "a JSON file");
      read_json_file(text.view());
      return;
    }
    if (form_typed && !whole.view().empty() && whole.view().find_first_of("\r\n") == std::string_view::npos) {
      throw field_.refusal(
          "The text came on one line and typed as a form. curl -d @file drops line ends, which joins "
          "numbers: use --data-binary @file. If the text really has only one line, add "
          "-H 'Content-Type: text/csv'.");
    }
    const bool has_marks = options.separator != 0 || options.decimal != 0;
    if (known_width > 1 && !has_marks &&
        text.view().find_first_not_of("0123456789+-,\r\n") == std::string_view::npos)
      options.separator = ',';
    Table table = read_table(text, options, budget_);
    spec_.content = std::move(table.numerals);
    spec_.text = std::move(table.origin);
    spec_.warnings = std::move(table.warnings);
  }

  // A result in a file has a dtype of its own, which the dtype beside the file then converts.
  void read_json_file(std::string_view text) {
    Field content = field_.blank_copy();
    read_json(text, content);
    const std::optional<DType> beside = spec_.dtype;
    spec_ = ArrayReader(content, missing_).read();
    if (!beside) return;
    const Numerals* numerals = spec_.stored ? nullptr : std::get_if<Numerals>(&spec_.content);
    if (numerals && spec_.dtype) spec_.content = to_array(*numerals, *spec_.dtype, spec_.field, budget_);
    spec_.dtype = beside;
  }

  Field& field_;
  Budget& budget_;
  Missing missing_;
  ArraySpec spec_;
};

}  // namespace

ArraySpec read_array(Field& field, std::uint64_t known_width) { return ArrayReader(field).read(known_width); }

ArraySpec read_kernel_array(Field& field) {
  Upload* upload = is_file(field) ? field.get<Field::Part>()->upload.get() : nullptr;
  if (!upload || !upload->has_records() || !read_column_choice(field).empty()) return read_array(field);
  field.allow_only(upload->is_complex() ? Names{"dtype"} : Names{}, "whole records", array_fields());
  ArraySpec spec{field.name(), upload->take_records()};
  if (Field* dtype = field.find("dtype")) spec.dtype = dtype->dtype();
  spec.last_axis = upload->is_complex() ? ArraySpec::LastAxis::Complex : ArraySpec::LastAxis::Record;
  return spec;
}

void check_file_options(Field& field) {
  if (Field* raw = field.find("raw"); raw && raw->boolean()) {
    field.allow_only({"dtype", "raw", "shape"}, "a raw file", array_fields());
    if (Field* shape = field.find("shape")) read_raw_shape(*shape, std::nullopt);
  } else {
    field.allow_only(file_fields(), "a file that is not raw", array_fields());
  }
  if (Field* dtype = field.find("dtype")) dtype->dtype();
  read_table_options(field);
}

void check_raw_file(Field& field, const Upload& upload) {
  if (upload.is_npy()) {
    throw invalid(field.prefix() + "raw",
                  str::format("'{}' is a .npy file, not bare values. Leave out '{}raw'.", field.name(),
                              field.prefix()));
  }
  if (upload.kind_is_known()) field.require("dtype", "Bare values do not say what type they have.");
}

bool is_file(Field& field) {
  const Field::Part* part = field.get<Field::Part>();
  return part && (part->has_filename || part->upload->is_npy() || field.find("raw"));
}

const Names& array_fields() {
  static const Names names = [] {
    Names all{"data", "shape", "url", "array", "generate", "n", "start", "step", "value", "seed"};
    std::ranges::copy(file_fields(), std::back_inserter(all));
    return all;
  }();
  return names;
}

std::string read_array_name(Field& field) {
  std::string name = field.string();
  check_array_name(name, field.name());
  return name;
}

}  // namespace clserve::decode
