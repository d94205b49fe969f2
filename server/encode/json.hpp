#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <vector>

#include "model/array.hpp"
#include "server/http/message.hpp"

namespace clserve {

// Writes a JSON document in order. A large array's data is written only as the response is sent.
// Throws out_of_memory if too many long documents wait for their clients.
class Json {
 public:
  Json();

  // A function stands for an object: it writes the fields.
  template <std::invocable Fields>
  void value(const Fields& fields) {
    open('{');
    fields();
    close('}');
  }
  template <std::integral Integer>
  void value(Integer number) {
    literal(std::to_string(number));
  }
  template <class T>
  void value(const std::optional<T>& maybe) {
    maybe ? value(*maybe) : null();
  }
  template <class T>
  void value(const std::vector<T>& items) {
    list([&] {
      for (const T& item : items) value(item);
    });
  }
  // `items()` writes the values.
  template <std::invocable Items>
  void list(const Items& items) {
    open('[');
    items();
    close(']');
  }
  void value(bool truth) { literal(truth ? "true" : "false"); }
  void value(double number) { element(DType::Float64, &number); }
  // Bytes that are not UTF-8 become U+FFFD.
  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  // Text that is JSON already.
  void literal(std::string_view text);
  void null() { literal("null"); }

  void element(DType dtype, const void* bytes);
  // Nested by the array's shape.
  void data(const Array& array);
  // The first few elements, flat.
  void head(const Array& array);

  Json& key(std::string_view name);

  template <class T>
  void field(std::string_view name, const T& content) {
    key(name).value(content);
  }
  void field_unless_empty(std::string_view name, std::string_view text) {
    if (!text.empty()) field(name, text);
  }
  // A list with one object for each item, whose fields `fields_of(item)` writes.
  template <class Items, class FieldsOf>
  void objects(std::string_view name, const Items& items, const FieldsOf& fields_of) {
    key(name).list([&] {
      for (const auto& item : items) value([&] { fields_of(item); });
    });
  }

  http::Response into_response() &&;
  // Of a document that holds no array's data.
  std::string into_text() && { return std::move(text_); }

 private:
  struct Postponed {
    std::size_t position;  // in text_
    Array array;
  };

  void make_room(std::size_t more);
  void open(char bracket);
  void close(char bracket);

  Budget::Lease room_;
  std::string text_;
  std::vector<Postponed> postponed_;
  bool needs_comma_ = false;
};

// A response of one object, whose fields `fields(json)` writes.
template <class Fields>
http::Response json_response(const Fields& fields) {
  Json json;
  json.value([&] { fields(json); });
  return std::move(json).into_response();
}

// How many entries an array's innermost written lists have. Shape [1000, 0] has no element, but 1000 of
// these.
std::uint64_t written_entries(const Shape& shape);

// Up to this many entries, an array is written into one buffer rather than streamed.
inline constexpr std::uint64_t most_buffered_entries = 8192;

}  // namespace clserve
