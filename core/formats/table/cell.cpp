#include "formats/table/cell.hpp"

#include <algorithm>

#include "formats/text/decimal.hpp"
#include "system/str.hpp"

namespace clserve::table {
namespace {

// The exact decimal of a double has fewer than 1,100 characters.
constexpr std::size_t longest_number = 2000;
constexpr std::size_t longest_word = 40;

using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Words words) { return std::ranges::find(words, word) != words.end(); }

bool take_prefix(std::string_view& text, Words prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix[0]) || !text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

bool take_letter(std::string_view& text, char letter) {
  return letter != 0 && take_prefix(text, {{&letter, 1}});
}

void copy_sign(std::string_view& text, std::string& numeral) {
  if (!take_letter(text, '+') && take_prefix(text, {"-", "\u2212"})) numeral += '-';
}

std::size_t copy_digits(std::string_view& text, std::string& numeral) {
  const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  numeral += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

// Full-width and Arabic digits too. They are not read, but neither are they taken for a header.
bool starts_with_digit(std::string_view text) {
  const auto within = [&](std::string_view zero, std::string_view nine) {
    return text >= zero && text.substr(0, nine.size()) <= nine;
  };
  return within("0", "9") || within("\uFF10", "\uFF19") || within("\u0660", "\u0669") ||
         within("\u06F0", "\u06F9");
}

}  // namespace

Spelling read_number(std::string_view cell, Marks marks, std::string& numeral) {
  numeral.clear();
  if (cell.size() > longest_number) return NoNumber;
  Spelling spelling = Plain;
  copy_sign(cell, numeral);
  const bool leading_zero = cell.starts_with('0');
  const std::size_t whole = copy_digits(cell, numeral);
  if (whole == 0 && cell.size() <= 8 && is_one_of(str::lowercase(cell), {"nan", "inf", "infinity"})) {
    numeral += cell;
    return spelling;
  }
  const bool may_have_thousands = whole >= 1 && whole <= 3 && !leading_zero;
  while (may_have_thousands && !cell.empty() && cell[0] != marks.decimal) {
    const bool by_mark = take_letter(cell, marks.thousands);
    if (!by_mark && !take_prefix(cell, {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"})) break;
    if (copy_digits(cell, numeral) != 3) return NoNumber;
    if (by_mark) spelling = WithThousands;
  }
  const bool has_mark = take_letter(cell, marks.decimal);
  if (has_mark) numeral += '.';
  const std::size_t decimals = copy_digits(cell, numeral);
  if (decimals == 0 && (whole == 0 || (has_mark && marks.needs_decimals))) return NoNumber;
  if (cell.empty()) return spelling;
  // Fortran writes a D, and always a sign: 3D5 is more likely a name.
  const bool fortran = cell.starts_with("D+") || cell.starts_with("D-");
  if (take_prefix(cell, {"e", "E"}) || (fortran && take_letter(cell, 'D'))) {
    numeral += 'e';
    copy_sign(cell, numeral);
    if (copy_digits(cell, numeral) == 0) return NoNumber;
  }
  return cell.empty() ? spelling : NoNumber;
}

CellKind kind_of(std::string_view cell) {
  if (cell.empty()) return CellKind::Empty;
  std::string numeral;
  if (read_number(cell, point_marks, numeral) || read_number(cell, comma_marks, numeral))
    return CellKind::Number;
  const std::string word = str::lowercase(cell.substr(0, 16));
  const bool formula_error = word.starts_with('#') && (word.ends_with('!') || word.ends_with('?'));
  if (formula_error || word.starts_with("err:") || word.starts_with("###") ||
      is_one_of(word, {"#n/a", "#na", "#nv", "n/a", "na", "<na>", "n.a.", "null", "none", "nil", "missing",
                       "-", "--", "\u2013", "\u2014", "?", ".", "\\n"})) {
    return CellKind::DataLike;
  }
  for (int signs = 0; signs < 3; ++signs) {
    take_prefix(cell,
                {"-", "+", "\u2212", ".", ",", "(", "<", ">", "~", "'", "\"", "=", " ", "$", "€", "£", "¥"});
  }
  return starts_with_digit(cell) ? CellKind::DataLike : CellKind::Word;
}

bool looks_like_unit(std::string_view cell) {
  if (cell.size() > longest_word) return cell.find_first_not_of("-=_:") == std::string_view::npos;
  if (cell.find_first_of("[(-=_:%") == 0 || cell.find_first_of("/^") != std::string_view::npos) return true;
  const auto is_unit = [](std::string_view name) {
    return is_one_of(
        str::lowercase(name),
        {"s",     "sec", "utc", "second", "seconds", "min", "h",   "m",   "g",   "l",    "v",    "volt",
         "volts", "a",   "w",   "wh",     "hz",      "pa",  "bar", "psi", "n",   "j",    "k",    "c",
         "f",     "°c",  "°f",  "°",      "deg",     "rad", "ohm", "db",  "dbm", "degc", "rpm",  "ppm",
         "mol",   "ft",  "in",  "lb",     "eur",     "usd", "$",   "€",   "pcs", "unit", "units"});
  };
  return is_unit(cell) ||
         (take_prefix(cell, {"n", "u", "µ", "μ", "m", "c", "h", "k", "M", "G"}) && is_unit(cell));
}

Hint hint_in(std::string_view label) {
  if (label.size() > longest_word) return Hint::None;
  const std::string word = str::lowercase(label.substr(0, label.find_last_not_of(": ") + 1));
  if (is_one_of(word, {"total", "totals", "subtotal", "sub-total", "grand total", "sub total"}))
    return Hint::Total;
  // These are also plain labels, so they count only in the last rows.
  const bool sums_up = is_one_of(word, {"sum", "summe", "gesamt", "somme", "suma", "totale", "totaal", "mean",
                                        "average", "avg", "median", "overall", "all", "合計", "合计"});
  return sums_up || word.starts_with("total ") ? Hint::SummaryWord : Hint::None;
}

bool has_digit(std::string_view cell) {
  while (!cell.empty() && !starts_with_digit(cell)) cell.remove_prefix(1);
  return !cell.empty();
}

}  // namespace clserve::table
