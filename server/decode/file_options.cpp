#include "server/decode/file_options.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "formats/elements.hpp"
#include "formats/text/numerals.hpp"
#include "server/decode/fields/json.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::size_t most_items = 1 << 16;

char read_mark(Field* field, std::string_view marks, std::string_view wanted) {
  if (!field) return 0;
  const std::string mark = field->string();
  if (mark.size() != 1 || marks.find(mark[0]) == std::string_view::npos) throw field->must_be(wanted);
  return mark[0];
}

// Names are there since curl -F ends a value at a semicolon, and a shell makes a tab hard to type.
char read_separator(Field* field) {
  static const std::map<std::string, char> names{
      {"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"\\t", '\t'}, {"space", ' '}};
  if (!field) return 0;
  if (const auto named = names.find(str::lowercase(field->string())); named != names.end())
    return named->second;
  return read_mark(field, ",;\t |:~^!/\\&=@$%*_", "comma, semicolon, tab, space, or one mark such as | or :");
}

template <class T>
T whole_item(Field& field, std::string_view item, std::string_view wanted) {
  T value = 0;
  item = str::trim(item);
  const auto [last, error] = std::from_chars(item.data(), item.data() + item.size(), value);
  if (error != std::errc() || last != item.data() + item.size()) throw field.must_be(wanted);
  return value;
}

}  // namespace

const Names& column_fields() {
  static const Names names{"column", "columns", "column_index", "column_indices"};
  return names;
}

const Names& text_fields() {
  static const Names names{"missing", "skip_lines", "rows", "separator", "decimal", "thousands"};
  return names;
}

std::vector<std::string> read_items(Field& field) {
  if (field.get<Field::Part>()) {
    const std::string text = field.string();
    if (str::trim(text).starts_with('[') && is_json(text)) field.reread_as_json(text);
  }
  std::vector<std::string> items;
  if (const std::string* text = field.get<std::string>()) {
    for (std::size_t first = 0, last = 0; last != text->size() && items.size() <= most_items;
         first = last + 1) {
      last = std::min(text->find(',', first), text->size());
      items.push_back(text->substr(first, last - first));
    }
  } else if (field.get<Field::List>()) {
    for (Field& item : field.members())
      items.push_back(item.get<Field::Number>() ? item.numeral() : item.string());
  } else if (field.get<Field::Number>()) {
    items.push_back(field.numeral());
  } else if (const auto* list = std::get_if<Numerals>(field.get<Field::Numbers>());
             list && list->shape.size() == 1 && list->shape[0] <= most_items && !list->has_gaps) {
    items = split_numerals(*list);
  }
  if (items.empty() || items.size() > most_items)
    throw field.must_be(str::format("a list of 1 to {} items, or those joined by commas", most_items));
  return items;
}

ColumnChoice read_column_choice(Field& file) {
  ColumnChoice choice{file.name(), file.prefix()};
  Field* given = nullptr;
  for (const std::string_view key : column_fields()) {
    Field* field = file.find(key);
    if (field && given)
      throw field->refusal(str::format("Give {} or {}, not both.", given->name(), field->name()));
    if (field) given = field;
  }
  if (!given) return choice;
  choice.is_list = given->key().ends_with('s');
  if (given->key() == "column") choice.names = {given->nonempty_string()};
  if (given->key() == "columns") choice.names = read_items(*given);
  if (given->key() == "column_index") choice.indices = {given->whole(0)};
  if (given->key() == "column_indices") {
    for (const std::string& item : read_items(*given))
      choice.indices.push_back(
          whole_item<std::uint64_t>(*given, item, "whole numbers from 0 up, such as 1,2,5"));
  }
  std::ranges::transform(choice.names, choice.names.begin(), header_name);
  return choice;
}

Missing read_missing(Field& array) {
  Field* field = array.find("missing");
  if (!field) return Missing::Refuse;
  const std::string word = str::lowercase(field->string());
  if (word != "nan" && word != "skip") throw field->must_be("nan or skip");
  return word == "nan" ? Missing::Nan : Missing::Skip;
}

TableOptions read_table_options(Field& file) {
  TableOptions options{read_column_choice(file), read_missing(file)};
  if (Field* lines = file.find("skip_lines")) options.skip_lines = lines->whole(0);
  if (Field* rows = file.find("rows")) options.rows = rows->whole(1);
  options.separator = read_separator(file.find("separator"));
  options.decimal = read_mark(file.find("decimal"), ".,", "a point or a comma");
  options.thousands =
      read_mark(file.find("thousands"), ".,' _", "a comma, a point, a space, an apostrophe or an underscore");
  if (options.decimal != 0 && options.decimal == options.thousands) {
    throw invalid(file.prefix() + "thousands",
                  str::format("{0}decimal and {0}thousands must be different marks.", file.prefix()));
  }
  if (options.thousands == '.') options.decimal = ',';
  if (options.thousands == ',') options.decimal = '.';
  return options;
}

Shape read_raw_shape(Field& field, std::optional<std::uint64_t> count) {
  constexpr std::string_view wanted = "lengths such as 480,640, of which one may be -1";
  Shape shape;
  std::optional<std::size_t> open;
  const std::vector<std::string> items = read_items(field);
  for (const std::string& item : items) {
    const auto length = whole_item<std::int64_t>(field, item, wanted);
    if (length < -1 || (length == -1 && open)) throw field.must_be(wanted);
    if (length == -1) open = shape.size();
    shape.push_back(length == -1 ? 1 : length);
  }
  check_shape(shape, field.name());
  if (!count) return shape;
  if (open && count_of(shape) > 0) shape[*open] = *count / count_of(shape);
  if (count_of(shape) == *count) return shape;
  throw field.refusal(
      str::format("The file has {} values, which do not make the shape [{}]. Check '{}' and the "
                  "dtype, and that the file is whole.",
                  *count, str::join(items), field.name()));
}

}  // namespace clserve::decode
