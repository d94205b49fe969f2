#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace clserve::table {

// Watches the cells beside the chosen column for a row of totals, whose number would pass for data.
class TotalsWatch {
 public:
  struct Suspect {
    std::string label;
    std::uint64_t line = 0;  // 0: there is none
    std::uint64_t rows_before = 0;
  };

  void see(std::string_view cell);
  // True if the row says outright that it is a total.
  bool end_row(std::uint64_t line);

  // The first of the rows, up to the last one seen, that all look like a summary of those before.
  const Suspect& suspect() const { return suspect_; }
  bool ends_with_summary() const;

 private:
  std::uint64_t rows_ = 0;
  std::uint64_t numbered_rows_ = 0;  // whose first such cell is a date, a time or a number
  bool row_begun_ = false;
  bool outright_ = false;
  std::optional<std::string> label_;  // what makes this row look like a summary
  Suspect suspect_;
};

}  // namespace clserve::table
