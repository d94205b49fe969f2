#include "server/decode/fields/json.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "formats/text/list.hpp"
#include "server/decode/fields/json_input.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

// `read` bytes of the text had been read when the parser gave up.
std::string syntax_advice(std::string_view text, std::size_t read) {
  const std::string_view content = str::trim(text);
  const std::string around = str::lowercase(text.substr(read - std::min<std::size_t>(read, 2), 5));
  if (around.find("nan") != std::string::npos || around.find("inf") != std::string::npos) {
    return R"(JSON has no bare NaN or Infinity: write them as the strings "NaN", "Infinity" and "-Infinity".)";
  }
  if (content.starts_with('\'') || content.starts_with("{op")) {
    return "The shell may have changed the quotes: put the JSON in a file, and send it with curl -d "
           "@job.json.";
  }
  if (content.starts_with("op=") || content.starts_with("--"))
    return "To send fields as a form, use curl -F.";
  if (content.ends_with(".json")) return "To send a file with curl, put @ before its name.";
  return "Correct it there.";
}

Problem not_json(const Field& field, std::string_view text, std::size_t read, std::string_view reason) {
  const std::string_view before = text.substr(0, read - std::min<std::size_t>(read, 1));
  const std::size_t line_start = before.rfind('\n') + 1;
  const std::size_t shown = std::max(line_start, before.size() - std::min<std::size_t>(before.size(), 20));
  const std::string_view excerpt = text.substr(shown, 40);
  const bool is_body = field.prefix().empty();
  return {
      Code::Malformed,
      str::format("{} is not JSON: {} at line {}, column {}, near {}. {}",
                  is_body ? "The body" : str::quote(field.name()), reason,
                  std::ranges::count(before, '\n') + 1, before.size() - line_start + 1,
                  str::quote(excerpt.substr(0, excerpt.find_first_of("\r\n"))), syntax_advice(text, read)),
      is_body ? "" : field.name()};
}

// Whether a list at this place holds fields, such as steps or the names of columns, and not an array.
bool lists_fields(const Field& field, std::string_view items) {
  const std::string prefix = field.prefix();
  if (field.key() == "columns" && prefix != "args.columns." && str::trim(items).starts_with('"')) return true;
  const BodyOf body = field.context().of;
  if (body == BodyOf::Call) return false;
  if (body == BodyOf::Definition &&
      (prefix == "require." || (field.key() == "shape" && prefix != "args.shape.")))
    return true;
  const bool is_of_struct = prefix.starts_with("args.") && prefix.find(".fields.", 5) != prefix.npos;
  return prefix == "args." || prefix.starts_with("sweep.") || prefix.starts_with("steps.") || is_of_struct;
}

// nlohmann's SAX interface. Every fault is thrown, so each event answers true.
class TreeBuilder {
 public:
  TreeBuilder(JsonInput& input, Field& root, Lists lists)
      : input_(input), root_(root), lists_(lists), next_(&root) {}

  bool null() {
    return array_ ? build([](ListBuilder& list) { list.add_gap(); }) : scalar(Field::Null{}, "null");
  }
  bool boolean(bool value) { return array_ ? number(value ? "1" : "0") : scalar(value, ""); }
  bool number_unsigned(std::uint64_t value) { return integer(value); }
  bool number_integer(std::int64_t value) { return value == 0 ? number("-0") : integer(value); }
  bool number_float(double /*rounded*/, const std::string& numeral) { return number(numeral); }
  static bool binary(const nlohmann::json::binary_t& /*never in JSON*/) { return false; }

  bool string(std::string& text) {
    input_.passed_value();
    if (array_ && is_special_number(text)) return number(text);
    if (array_) return not_a_number("the text " + str::quote(text));
    Field& field = next_field();
    field.context().count_string(text.size(), field.name());
    field.set(std::move(text));
    return true;
  }

  bool key(const std::string& name) {
    input_.passed_value();
    if (array_) return true;
    next_ = &open_.back()->member(name);
    if (!named_.insert(next_).second) throw next_->repeated();
    return true;
  }

  bool start_object(std::size_t /*unknown*/) {
    descend();
    if (array_) return not_a_number("an object");
    Field& field = next_field();
    if (!field.get<Field::Part>()) field.set(Field::Object{});  // else these are the options beside a file
    open_.push_back(&field);
    return true;
  }

  bool start_array(std::size_t /*unknown*/) {
    descend();
    if (!array_) {
      Field& field = next_field();
      if (lists_ == Lists::OfFields || lists_fields(field, input_.unread())) {
        field.set(Field::List{});
        open_.push_back(&field);
        return true;
      }
      array_ = std::make_unique<OpenArray>(field, depth_, input_.read() - 1,
                                           ListBuilder(field.name(), field.context().budget()));
    }
    return build([](ListBuilder& list) { list.open(); });
  }

  bool end_object() {
    --depth_;
    if (!array_) open_.pop_back();
    return true;
  }

  bool end_array() {
    if (!array_) return end_object();
    build([](ListBuilder& list) { list.close(); });
    if (depth_-- > array_->depth) return true;
    if (const std::optional<Problem>& flaw = array_->flaw) {
      std::string_view json = input_.text().substr(array_->start, input_.read() - array_->start);
      if (json.size() > most_string_bytes) json = {};
      array_->field.context().count_string(json.size(), array_->field.name());
      array_->field.set(Field::Numbers(Field::NotAnArray{*flaw, std::string(json)}));
    } else {
      array_->field.set(Field::Numbers(array_->list.finish()));
    }
    array_.reset();
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const nlohmann::json::exception& error) {
    constexpr int number_overflow = 406;
    if (error.id == number_overflow) {
      const Field& field = array_ ? array_->field : next_field();
      throw field.refusal(
          str::format(R"({} is {}, which is too large for any dtype. For an infinity, write "Infinity".)",
                      array_ ? array_->list.place() : field.name(), str::quote(token)));
    }
    std::string_view reason = error.what();  // "... while parsing value - invalid literal; last read: ..."
    reason.remove_prefix(std::min(reason.find(" - ") + 3, reason.size()));
    throw not_json(root_, input_.text(), input_.read(), reason.substr(0, reason.find("; last read")));
  }

 private:
  struct OpenArray {
    OpenArray(Field& owner, std::size_t level, std::size_t offset, ListBuilder builder)
        : field(owner), depth(level), start(offset), list(std::move(builder)) {}

    Field& field;
    std::size_t depth;
    std::size_t start;  // in the text
    ListBuilder list;
    std::optional<Problem> flaw;  // from here on its items are only passed over
  };

  Field& next_field() {
    return !open_.empty() && open_.back()->get<Field::List>() ? open_.back()->add_item() : *next_;
  }

  void descend() {
    if (++depth_ <= most_nesting) return;
    throw Problem(Code::Malformed,
                  str::format("The JSON is nested more than {} deep. Flatten it.", most_nesting));
  }

  template <class T>
  bool integer(T value) {
    std::array<char, 24> digits{};
    return number({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
  }

  bool number(std::string_view numeral) {
    input_.passed_value();
    if (array_) return build([&](ListBuilder& list) { add_numbers(list, numeral); });
    Field& field = next_field();
    field.context().count_string(numeral.size(), field.name());
    field.set(Field::Number{std::string(numeral)});
    return true;
  }

  void add_numbers(ListBuilder& list, std::string_view first) {
    list.add(first);
    input_.take_items([&](std::string_view items) { return list.add_run(items); });
  }

  bool scalar(Field::Value value, const char* written) {
    if (array_) return not_a_number(written);
    next_field().set(std::move(value));
    return true;
  }

  template <class Step>
  bool build(Step step) {
    try {
      if (!array_->flaw) step(array_->list);
    } catch (const Problem& problem) {
      if (problem.code != Code::Invalid) throw;
      array_->flaw = problem;
    }
    return true;
  }

  bool not_a_number(const std::string& what) {
    return build([&](const ListBuilder& list) {
      throw array_->field.refusal(
          str::format(R"({} is {}, not a number. A list holds numbers without quotes, or the )"
                      R"(strings "NaN", "Infinity" and "-Infinity".)",
                      list.place(), what));
    });
  }

  JsonInput& input_;
  const Field& root_;
  const Lists lists_;
  Field* next_;  // takes the next value, unless that is a list's item
  std::vector<Field*> open_;
  std::set<const Field*> named_;
  std::unique_ptr<OpenArray> array_;
  std::size_t depth_ = 0;
};

}  // namespace

void read_json(std::string_view text, Field& field, Lists lists) {
  JsonInput input(text);
  TreeBuilder builder(input, field, lists);
  nlohmann::json::sax_parse(JsonInput::Iterator{&input}, JsonInput::Iterator{&input}, &builder);
  // The parser takes a zero byte for the end of the text.
  if (text[input.read() - 1] == '\0') throw not_json(field, text, input.read(), "a zero byte");
}

bool is_json(std::string_view text) { return nlohmann::json::accept(text); }

}  // namespace clserve::decode
