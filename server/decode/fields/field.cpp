#include "server/decode/fields/field.hpp"

#include <algorithm>
#include <cmath>

#include "formats/text/decimal.hpp"
#include "formats/text/numerals.hpp"
#include "server/decode/fields/json.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::size_t most_members = 1024;
constexpr std::size_t longest_key = 256;

std::optional<std::uint64_t> whole_between(std::string_view numeral, std::uint64_t least,
                                           std::uint64_t most) {
  const std::optional<Decimal> decimal = Decimal::parse(numeral);
  if (!decimal) return std::nullopt;
  const std::optional<std::uint64_t> whole = decimal->whole_magnitude();
  if (!whole || (decimal->negative() && *whole != 0) || *whole < least || *whole > most) return std::nullopt;
  return whole;
}

bool starts_like_json(std::string_view text) { return text.find_first_of("[{\"") == 0; }

}  // namespace

bool is_special_number(std::string_view text) {
  return text == "NaN" || text == "Infinity" || text == "-Infinity";
}

Field Field::without_members() {
  Field bare = blank_copy();
  bare.value_ = std::exchange(value_, {});
  return bare;
}

Field& Field::member(std::string_view key) {
  if (Field* found = find(key)) return *found;
  if (key.size() > longest_key)
    throw refusal(str::format("There is no field {}: its name is too long.", str::quote(key)));
  if (members_.size() >= most_members) {
    throw Problem(
        Code::TooLarge,
        str::format("'{}' may hold at most {} fields. Send numbers as a list.", name(), most_members),
        name());
  }
  return add_member(key);
}

Field& Field::add_item() {
  const std::string key = std::to_string(items_++);
  // A form may have named this item already, as in args.0.in=@x.npy.
  if (members_.size() >= items_) return member(key);
  return add_member(key);
}

Field& Field::add_member(std::string_view key) {
  std::string path = prefix().append(key);
  context_.count_field(sizeof(Field), path);
  return members_.emplace_back(context_, std::move(path), std::string(key));
}

void Field::set(Value value) {
  if (has_own_value()) throw repeated();
  value_ = std::move(value);
}

Field* Field::find(std::string_view key) {
  const auto found = std::ranges::find(members_, key, &Field::key_);
  return found == members_.end() ? nullptr : &*found;
}

std::optional<Field> Field::take(std::string_view key) {
  const auto found = std::ranges::find(members_, key, &Field::key_);
  if (found == members_.end()) return std::nullopt;
  std::optional<Field> taken(std::move(*found));
  members_.erase(found);
  return taken;
}

std::optional<bool> Field::take_flag(std::string_view key) {
  std::optional<Field> flag = take(key);
  return flag ? std::optional(flag->boolean()) : std::nullopt;
}

Text Field::take_text() {
  const std::unique_ptr<Upload> upload = std::move(std::get<Part>(value_).upload);
  value_ = {};
  if (upload->is_npy()) throw refusal(str::format("'{}' cannot be a .npy file, as it is no array.", name()));
  context_.count_text(upload->plain_size());
  const std::shared_ptr<Block> bytes = upload->take_bytes();
  bytes->prefault(0, bytes->size());
  return as_text(bytes, name(), context_.budget());
}

// What is plainly not JSON becomes a string, so that the message can say what was wanted instead.
Field& Field::parsed(bool (*is_plain)(std::string_view)) {
  if (!get<Part>()) return *this;
  const Text text = take_text();
  const std::string_view content = str::trim(text.view());
  if (starts_like_json(content) && !(is_plain && is_plain(content))) {
    read_json(text.view(), *this);
    return *this;
  }
  context_.count_string(content.size(), name());
  const std::string word = str::lowercase(content);
  const std::string_view unsigned_content = content.substr(content.starts_with('+') ? 1 : 0);
  if (word == "true" || word == "false") {
    value_ = word == "true";
  } else if (is_plain && content == "null") {
    value_ = Null{};
  } else if (to_double(unsigned_content)) {
    value_ = Number{std::string(unsigned_content)};
  } else {
    value_ = std::string(content);
  }
  return *this;
}

bool Field::becomes_list() {
  if (const NotAnArray* flaw = std::get_if<NotAnArray>(get<Numbers>()); flaw && !flaw->json.empty()) {
    const std::string json = flaw->json;
    value_ = {};
    read_json(json, *this, Lists::OfFields);
  }
  return get<List>() != nullptr;
}

bool Field::is_numbered() {
  const auto numbered = [](const Field& item) { return !item.key().empty() && is_digit(item.key()[0]); };
  return get<Field::List>() || (!members_.empty() && std::ranges::all_of(members_, numbered));
}

std::vector<Field*> Field::items() {
  std::vector<Field*> ordered;
  for (Field& item : members_) {
    const std::string key = std::to_string(ordered.size());
    // Only a form's may be out of order, and a search for each of a long list's would be slow.
    ordered.push_back(item.key() == key ? &item
                                        : &require(key, "A list's items are numbered from 0, without gaps."));
  }
  return ordered;
}

void Field::reread_as_json(std::string_view text) {
  value_ = {};
  read_json(text, *this);
}

bool Field::holds_object() {
  if (get<Part>() && members_.empty()) {
    const std::string text = string();
    if (!str::trim(text).starts_with('{')) return false;
    reread_as_json(text);
  }
  return !has_own_value();
}

Field& Field::object(std::string_view example) {
  if (parsed().has_own_value()) throw must_be(str::format("an object, such as {}", example));
  return *this;
}

std::string Field::string() {
  if (get<Part>()) {
    const Text text = take_text();
    context_.count_string(text.view().size(), name());
    value_ = std::string(text.view());
  }
  const std::string* text = get<std::string>();
  if (!text) throw must_be("a string");
  refuse_members();
  if (text->find('\0') != std::string::npos)
    throw refusal(str::format("'{}' holds a zero byte. Send it as UTF-8 text.", name()));
  return *text;
}

std::string Field::nonempty_string() {
  std::string text = string();
  if (str::trim(text).empty()) throw refusal(str::format("'{}' is empty. Give it a value.", name()));
  return text;
}

bool Field::boolean() {
  const bool* flag = parsed().get<bool>();
  if (!flag) throw must_be("true or false");
  refuse_members();
  return *flag;
}

std::string Field::numeral() {
  const Number* number = parsed().get<Number>();
  const std::string* text = get<std::string>();
  if (!number && !(text && is_special_number(*text))) throw must_be("a number");
  refuse_members();
  return number ? number->numeral : *text;
}

double Field::finite_number() {
  const double value = to_double(numeral()).value_or(NAN);
  if (!std::isfinite(value)) throw must_be("a finite number");
  return value;
}

std::uint64_t Field::whole(std::uint64_t least, std::uint64_t most) {
  const Number* number = parsed().get<Number>();
  const std::optional<std::uint64_t> value =
      number ? whole_between(number->numeral, least, most) : std::nullopt;
  if (!value) throw must_be(str::format("a whole number from {} to {}", least, most));
  refuse_members();
  return *value;
}

Shape Field::wholes(std::uint64_t least, std::size_t most_items) {
  const auto wrong = [&] {
    return must_be(
        str::format("a whole number from {} up, or a list of at most {} of them", least, most_items));
  };
  std::vector<std::string> numerals;
  if (const Number* number = parsed().get<Number>()) {
    numerals = {number->numeral};
  } else if (const Numerals* list = std::get_if<Numerals>(get<Numbers>())) {
    if (list->shape.size() != 1 || list->shape[0] > most_items) throw wrong();
    numerals = split_numerals(*list);
  } else if (get<List>() && members_.size() <= most_items) {
    for (Field& item : members_) numerals.push_back(item.numeral());
  } else {
    throw wrong();
  }
  if (!get<List>()) refuse_members();
  Shape values;
  for (const std::string& numeral : numerals) {
    const std::optional<std::uint64_t> value =
        whole_between(numeral, least, std::numeric_limits<std::int64_t>::max());
    if (!value) throw wrong();
    values.push_back(*value);
  }
  return values;
}

DType Field::dtype() {
  const std::string given = string();
  if (const std::optional<DType> dtype = dtype_named(given)) return *dtype;
  std::vector<std::string> names;
  names.reserve(dtype_table.size());
  for (const DTypeFacts& facts : dtype_table) names.emplace_back(facts.name);
  const auto in_opencl = std::ranges::find(dtype_table, given, &DTypeFacts::opencl_name);
  const auto meant =
      in_opencl != dtype_table.end() ? std::string(in_opencl->name) : str::nearest(given, names);
  throw refusal(str::format("{} is no dtype.{} '{}' can be {}.", str::quote(given), str::suggestion(meant),
                            name(), str::join(names)));
}

void Field::allow_only(const Names& names, std::string_view owner, const Names& known) {
  for (const Field& field : members_) {
    if (std::ranges::find(names, field.key_) != names.end()) continue;
    const std::vector<std::string> allowed(names.begin(), names.end());
    const std::string given = str::quote(field.path_);
    std::string detail = str::format("There is no field {}.{}", given,
                                     str::suggestion(str::nearest(field.key_, allowed), prefix()));
    if (std::ranges::find(known, field.key_) != known.end()) {
      detail = str::format("The field {} is not used by {}. Leave it out.", given, owner);
    } else if (field.key_.find('.') != std::string::npos) {
      detail += " Dots nest fields only in the names of a form's parts; in JSON, nest objects.";
    }
    throw invalid(field.path_,
                  str::format("{} The fields of {} are: {}.", detail, owner, str::join(allowed)));
  }
}

Field& Field::require(std::string_view key, std::string_view advice) {
  if (Field* found = find(key)) return *found;
  const std::string missing = prefix().append(key);
  throw invalid(missing, str::format("The field '{}' is missing. {}", missing, advice));
}

Problem Field::must_be(std::string_view what) {
  return refusal(str::format("'{}' must be {}, not {}.", name(), what, describe()));
}

Problem Field::repeated() const {
  return refusal(str::format("The field {} is repeated. Give it only once.", str::quote(name())));
}

void Field::refuse_members() {
  if (members_.empty()) return;
  const std::string& extra = members_.front().path_;
  throw invalid(extra, str::format("There is no field {}: '{}' has no fields of its own. Leave it out.",
                                   str::quote(extra), name()));
}

std::string Field::describe() {
  if (get<Null>()) return "null (to get a default, leave the field out)";
  if (const bool* flag = get<bool>()) return *flag ? "true" : "false";
  if (const Number* number = get<Number>()) return "the number " + number->numeral.substr(0, 60);
  if (const std::string* text = get<std::string>()) return "the text " + str::quote(*text);
  if (get<Part>()) return "a file";
  return get<List>() || get<Numbers>() ? "this list" : "an object";
}

}  // namespace clserve::decode
