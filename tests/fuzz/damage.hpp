// Spoils a worker's answers, as a fuzzer's input directs. An input that has run out spoils nothing.
#pragma once

#include <algorithm>

#include "protocol/fields.hpp"

namespace clserve::fuzz {

class Damage {
 public:
  explicit Damage(std::string_view directions = {}) : directions_(directions) {}

  std::uint8_t choice() {
    std::uint8_t chosen = 0;
    overwrite(&chosen, 1);
    return chosen;
  }

  void overwrite(void* bytes, std::size_t count) {
    directions_.remove_prefix(directions_.copy(static_cast<char*>(bytes), count));
  }

  // Changes one member, however deep it lies, and leaves the answer well-formed.
  void spoil_member(protocol::Answer& answer) {
    members_to_pass_ = -1;  // none is ever due, so this only counts them
    std::visit(*this, answer);
    members_to_pass_ = choice() % std::max(-1 - members_to_pass_, 1);
    std::visit(*this, answer);
  }

  template <class... Members>
  void operator()(Members&... members) {
    (visit(members), ...);
  }

 private:
  bool is_due() { return members_to_pass_-- == 0; }

  template <class T>
  void visit(T& value) {
    if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      if (is_due()) value = static_cast<T>(choice());
    } else if constexpr (std::is_empty_v<T>) {
      return;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Time> ||
                         std::is_same_v<T, Clock::duration>) {
      if (is_due()) overwrite(&value, sizeof value);
    } else {
      protocol::visit_fields(value, *this);
    }
  }
  void visit(std::string& text) {
    if (is_due()) text.resize(choice());
    if (!is_due()) return;
    const std::size_t start = choice() % (text.size() + 1);
    overwrite(text.data() + start, std::min<std::size_t>(choice(), text.size() - start));
  }
  template <class T>
  void visit(std::vector<T>& values) {
    if (is_due()) values.resize(choice() % 8, values.empty() ? T() : T(values.back()));
    for (T& value : values) visit(value);
  }
  template <class T>
  void visit(std::optional<T>& value) {
    if (is_due()) value = value ? std::nullopt : std::optional(T());
    if (value) visit(*value);
  }

  std::string_view directions_;
  int members_to_pass_ = 0;
};

}  // namespace clserve::fuzz
