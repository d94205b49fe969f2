// All that we assume of nlohmann/json beyond its public interface: its parser takes one byte at a time, and
// when it reports a token it has read no further, but for the one byte that ends a number.
#pragma once

#include <nlohmann/json.hpp>

#include "server/decode/fields/field.hpp"
#include "system/str.hpp"

namespace clserve::decode {

inline constexpr int json_version =
    NLOHMANN_JSON_VERSION_MAJOR * 10000 + NLOHMANN_JSON_VERSION_MINOR * 100 + NLOHMANN_JSON_VERSION_PATCH;
static_assert(
    json_version == 31005 || json_version == 31102 || json_version == 31103 || json_version == 31200,
    "Check that this version of nlohmann/json reads as said above, in lexer::get, and add it here.");

// The parser keeps all that it has read since the last number or string began, so that stretch has a limit:
// enough for the longest string with every byte escaped.
class JsonInput {
 public:
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    char operator*() const { return input->text_[input->read_]; }
    bool operator==(const Iterator&) const { return input->read_ == input->text_.size(); }
    Iterator& operator++() {
      if (++input->read_ > input->limit_) refuse_stretch();
      return *this;
    }

    JsonInput* input;
  };

  explicit JsonInput(std::string_view text) : text_(text) {}

  std::string_view text() const { return text_; }
  std::size_t read() const { return read_; }
  std::string_view unread() const { return text_.substr(read_); }

  // Just after a number in a list, lets `take` read the items that follow, which is many times quicker than
  // the parser. It gives the bytes that it took, up to and with a comma, for which the comma already read
  // then stands.
  template <class Take>
  void take_items(Take take) {
    if (text_[read_ - 1] != ',') return;
    read_ += take(unread());
    passed_value();
  }

  void passed_value() { limit_ = read_ + longest_stretch; }

 private:
  static constexpr std::size_t longest_stretch = 7 * most_string_bytes;

  [[noreturn]] static void refuse_stretch() {
    throw Problem(Code::TooLarge,
                  str::format("The JSON holds a value, or a stretch without one, of more than {}. A "
                              "string, such as a kernel's source, may have at most {}.",
                              str::byte_size(longest_stretch), str::byte_size(most_string_bytes)));
  }

  std::string_view text_;
  std::size_t read_ = 0;
  std::size_t limit_ = longest_stretch;
};

}  // namespace clserve::decode
