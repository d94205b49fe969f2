#include "server/decode/parameter.hpp"

#include <algorithm>

#include "formats/text/numerals.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::uint64_t most_numbers = 4097;

std::string python_literal(const std::string& numeral) {
  return is_integer_numeral(numeral) ? numeral : str::format("{:#}", to_double(numeral).value_or(NAN));
}

std::vector<std::string> numerals_in(Field& field) {
  std::vector<std::string> numerals;
  if (field.get<Field::List>()) {
    for (Field& item : field.members()) numerals.push_back(item.numeral());
    return numerals;
  }
  const Numerals* list = std::get_if<Numerals>(field.get<Field::Numbers>());
  if (list && list->shape.size() == 1 && list->shape[0] <= most_numbers && !list->has_gaps)
    return split_numerals(*list);
  throw field.must_be(str::format("a number, or a list of up to {} of them", most_numbers));
}

}  // namespace

std::string read_parameter(Field& field, const Function& function) {
  const std::vector<Function::Parameter> parameters = function.parameter_list();
  const std::string& fallback =
      std::ranges::find(parameters, field.key(), &Function::Parameter::name)->fallback;
  if (fallback == "True" || fallback == "False") return field.boolean() ? "True" : "False";
  if (field.get<Field::Part>() && field.parsed().get<std::string>()) {
    const std::string text = *field.get<std::string>();
    if (const std::string word = str::lowercase(text); word == "none" || word == "null") return "None";
    if (text.find(',') != text.npos) field.reread_as_json("[" + text + "]");
  }
  if (field.get<Field::Null>()) return "None";
  if (field.get<Field::Number>()) return python_literal(field.numeral());
  std::vector<std::string> numerals = numerals_in(field);
  std::ranges::transform(numerals, numerals.begin(), python_literal);
  return str::format("[{}]", str::join(numerals));
}

}  // namespace clserve::decode
