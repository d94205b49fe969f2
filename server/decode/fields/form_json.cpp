#include "server/decode/fields/form_json.hpp"

#include <algorithm>

#include "server/decode/arrays.hpp"
#include "server/decode/fields/json.hpp"
#include "server/encode/json.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

// These stay strings even if they look like JSON.
bool is_always_text(const Field& field) {
  const std::string path = field.name();
  if (path.starts_with("args.")) return field.key() == "array" || field.key() == "store";
  return std::ranges::count(Names{"source", "options", "label", "description"}, path) > 0 ||
         path.starts_with("headers.") || path.starts_with("expr.") || path.starts_with("store.");
}

void write_part(Json& json, Field& field) {
  if (field.name().starts_with("args.") && is_file(field) && field.key() != "input") {
    throw field.refusal(str::format(
        "'{0}' is a file, which a function cannot keep. Store it as an array, and send -F {0}.array=NAME.",
        field.name()));
  }
  const Text whole = field.take_text();
  const std::string_view text = str::trim(whole.view());
  const bool is_text_or_object = field.name() == "expr" || field.name() == "store";
  if (is_always_text(field) || (is_text_or_object && !text.starts_with('{'))) return json.value(whole.view());
  if (is_json(text)) return json.literal(text);
  if (text.starts_with('{')) {
    Field copy = field.blank_copy();
    read_json(text, copy);  // to say what is wrong with it
  }
  const std::string word = str::lowercase(text);
  if (word == "true" || word == "false") return json.literal(word);
  json.value(text);
}

void write_field(Json& json, Field& field);

void write_own_value(Json& json, Field& field) {
  if (field.get<Field::Part>()) return write_part(json, field);
  if (const auto* number = field.get<Field::Number>()) return json.literal(number->numeral);
  if (const auto* text = field.get<std::string>()) return json.value(*text);
  field.get<bool>() ? json.value(*field.get<bool>()) : json.null();
}

void write_field(Json& json, Field& field) {
  if (field.get<Field::List>()) {
    return json.list([&] {
      for (Field& item : field.members()) write_field(json, item);
    });
  }
  if (field.has_own_value() && field.members().empty()) return write_own_value(json, field);
  json.value([&] {
    if (field.has_own_value()) write_own_value(json.key("data"), field);
    for (Field& member : field.members()) write_field(json.key(member.key()), member);
  });
}

}  // namespace

std::string form_as_json(Field& form) {
  Json json;
  write_field(json, form);
  return std::move(json).into_text();
}

}  // namespace clserve::decode
