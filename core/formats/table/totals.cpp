#include "formats/table/totals.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "formats/decimal.hpp"
#include "system/str.hpp"

namespace clserve::table {
namespace {

constexpr std::uint64_t most_summary_rows = 12;
constexpr std::size_t longest_label = 40;

constexpr std::array<std::string_view, 6> total_words{"total",     "totals",      "subtotal",
                                                      "sub-total", "grand total", "sub total"};
// These are also plain labels, so they count only in the last rows.
constexpr std::array<std::string_view, 15> summary_words{"sum",    "summe",   "gesamt", "somme",   "suma",
                                                         "totale", "totaal",  "mean",   "average", "avg",
                                                         "median", "overall", "all",    "合計",    "合计"};

}  // namespace

void TotalsWatch::see(std::string_view cell) {
  const bool numbered =
      !cell.empty() && (is_digit(cell[0]) || cell[0] == '-' || cell[0] == '+' || cell[0] == '.');
  if (!std::exchange(row_begun_, true)) {
    const std::uint64_t before = suspect_.line != 0 ? suspect_.rows_before : rows_;
    if (!numbered && before >= 2 && numbered_rows_ == before) label_ = cell.substr(0, longest_label);
    numbered_rows_ += numbered;
  }
  if (numbered || cell.size() > longest_label) return;
  const std::string word = str::lowercase(cell.substr(0, cell.find_last_not_of(": ") + 1));
  const bool total = std::ranges::find(total_words, word) != total_words.end();
  const bool summary =
      word.starts_with("total ") || std::ranges::find(summary_words, word) != summary_words.end();
  if (total || summary) label_ = cell;
  outright_ |= total;
}

bool TotalsWatch::end_row(std::uint64_t line) {
  if (!label_) {
    suspect_.line = 0;
  } else if (suspect_.line == 0) {
    suspect_ = {*label_, line, rows_};
  }
  ++rows_;
  row_begun_ = false;
  label_.reset();
  return std::exchange(outright_, false);
}

bool TotalsWatch::ends_with_summary() const {
  return suspect_.line != 0 && suspect_.rows_before > 0 && rows_ - suspect_.rows_before <= most_summary_rows;
}

}  // namespace clserve::table
