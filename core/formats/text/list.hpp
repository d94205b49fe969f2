#pragma once

#include <optional>

#include "model/requests/array_spec.hpp"

namespace clserve {

// Gathers the numbers of nested lists, as a parser meets them. Throws invalid if the lists are ragged.
class ListBuilder {
 public:
  ListBuilder(std::string field, Budget& budget) : field_(std::move(field)), text_(budget) {}

  void open();
  void add(std::string_view numeral);
  void add_gap();
  // After add(): takes the plain numbers that JSON text starts with, each with the comma behind it, several
  // times as fast as a parser would. Gives how much of the text that was.
  std::size_t add_run(std::string_view json);
  void close();
  Numerals finish();

  // The name of the element that comes next: "a[1][2]".
  std::string place() const;

 private:
  void found_innermost();
  [[noreturn]] void refuse_ragged(std::string_view fault) const;

  std::string field_;
  BlockWriter text_;
  Shape index_;                                        // how many items each open list has so far
  std::vector<std::optional<std::uint64_t>> lengths_;  // by dimension; empty until their number is known
  bool all_integers_ = true;
  bool has_gaps_ = false;
};

}  // namespace clserve
