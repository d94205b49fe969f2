#include "formats/table/separator.hpp"

#include <algorithm>
#include <array>

#include "formats/table/row.hpp"
#include "system/str.hpp"

namespace clserve::table {
namespace {

constexpr std::size_t sampled_line_bytes = 4096;

// Those that turn up inside cells least often come first.
using Candidates = std::array<char, 6>;
constexpr Candidates usual_order{'\t', ';', '|', ',', spaces, no_separator};
constexpr Candidates comma_in_numbers{'\t', ';', '|', no_separator, spaces, ','};
constexpr Candidates space_in_numbers{'\t', ';', '|', ',', no_separator, spaces};
constexpr Candidates both_in_numbers{'\t', ';', '|', no_separator, ',', spaces};

bool comma_is_a_mark(const TableOptions& options) {
  return options.decimal == ',' || options.thousands == ',';
}

enum class Fit { None, SomeNumbers, OnlyNumbers };

Fit fit_of(std::string_view line, char separator) {
  Cursor cursor(line, separator);
  std::size_t cells = 0;
  bool numbers = false;
  bool others = false;
  for (cursor.next_row(); cursor.has_cell() && cells < 64; ++cells) {
    const CellKind kind = kind_of(cursor.next_cell());
    numbers |= kind == CellKind::Number;
    others |= kind != CellKind::Number && kind != CellKind::Empty;
  }
  if (!numbers || (cells < 2 && separator != no_separator)) return Fit::None;
  return others ? Fit::SomeNumbers : Fit::OnlyNumbers;
}

// The start of the cursor's line, cut after a digit if it is long.
std::string_view sample_of(const Cursor& cursor) {
  const std::string_view line =
      Cursor(cursor.rest().substr(0, sampled_line_bytes), no_separator).rest_of_line();
  return line.size() < sampled_line_bytes ? line : line.substr(0, line.find_last_of("0123456789") + 1);
}

// Each line with a number in it votes for the first candidate that fits it best.
char elect_separator(std::string_view text, const TableOptions& options) {
  const Candidates& without_space = comma_is_a_mark(options) ? comma_in_numbers : usual_order;
  const Candidates& with_space = comma_is_a_mark(options) ? both_in_numbers : space_in_numbers;
  const Candidates& candidates = options.thousands == ' ' ? with_space : without_space;
  std::array<int, 6> votes{};
  Cursor cursor(text, no_separator);
  for (std::size_t row = 0; row < sampled_rows && cursor.next_row(); ++row) {
    std::array<Fit, 6> fits{};
    std::ranges::transform(candidates, fits.begin(),
                           [line = sample_of(cursor)](char one) { return fit_of(line, one); });
    const std::size_t best = std::ranges::max_element(fits) - fits.begin();
    const bool prose = candidates[best] == spaces && fits[best] == Fit::SomeNumbers;  // "Run 5"
    if (fits[best] != Fit::None) votes[best] += prose ? 1 : 20;
  }
  const auto winner = std::ranges::max_element(votes);
  return *winner > 0 ? candidates[winner - votes.begin()] : ',';
}

// A table in which every row also reads as one number, such as 1,5 or 1 234.
struct LoneNumbers {
  char mark = 0;  // the comma or space that would otherwise part two cells
  std::string_view example;
  std::uint64_t example_line = 0;
  std::uint64_t uneven_line = 0;  // has more or fewer marks than the line before it
  std::size_t most_marks = 0;
  bool leading_zero = false;  // 1,050
  std::string_view heading;   // the row above the numbers
  bool heading_adjoins = false;
  std::string_view comment;
};

bool is_lone_number(std::string_view line, const TableOptions& options) {
  std::string numeral;
  return (options.decimal != ',' && read_number(line, point_marks, numeral)) ||
         (options.decimal != '.' && read_number(line, comma_marks, numeral));
}

std::optional<LoneNumbers> find_lone_numbers(std::string_view text, char separator,
                                             const TableOptions& options) {
  LoneNumbers found;
  std::uint64_t numbers = 0;
  std::uint64_t heading_line = 0;
  std::size_t marks_before = 0;
  // A column of plain numbers is followed to its first mark, wherever that is.
  const bool may_have_marks =
      separator == no_separator && (text.find(',') != text.npos || text.find(' ') != text.npos);
  Cursor cursor(text, no_separator, options.skip_lines.value_or(0));
  for (std::size_t row = 0; numbers < options.rows && cursor.next_row(); ++row) {
    if (row >= sampled_rows && (found.mark != 0 || !may_have_marks)) break;
    const std::string_view line = trimmed(sample_of(cursor));
    const char mark = line.find(',') != line.npos ? ',' : line.find(' ') != line.npos ? ' ' : 0;
    if (row >= sampled_rows && mark == 0) {
      ++numbers;
    } else if (is_lone_number(line, options)) {
      if (numbers == 0) found.comment = cursor.comment();
      if (numbers == 0) found.heading_adjoins = heading_line + 1 == cursor.line();
      if (mark != 0 && found.mark != mark && found.mark != ',')
        std::tie(found.mark, found.example, found.example_line) = std::tuple(mark, line, cursor.line());
      const std::size_t marks = std::ranges::count(line, found.mark);
      if (numbers++ > 0 && marks != marks_before && found.uneven_line == 0) found.uneven_line = cursor.line();
      found.most_marks = std::max(found.most_marks, marks_before = marks);
      for (std::size_t at = 0; at + 2 < line.size(); ++at)
        found.leading_zero |= line[at] == found.mark && line[at + 1] == '0' && is_digit(line[at + 2]);
    } else if (separator != no_separator && fit_of(line, separator) == Fit::OnlyNumbers) {
      return std::nullopt;
    } else if (numbers == 0) {
      found.heading = line;
      heading_line = cursor.line();
    }
  }
  return found.mark != 0 ? std::optional(found) : std::nullopt;
}

Problem one_number_or_columns(const LoneNumbers& lone, const TableOptions& options) {
  const std::string ragged =
      lone.uneven_line == 0
          ? ""
          : str::format(" As columns the rows would be ragged: line {} has another number of cells.",
                        lone.uneven_line);
  const std::string remedy =
      lone.mark == ',' ? str::format(
                             "decimal=, if the comma is a decimal mark, {0}thousands=, if it marks "
                             "thousands, or {0}decimal=.",
                             options.prefix())
                       : str::format("thousands to a space if that marks thousands, or {}separator=space",
                                     options.prefix());
  return invalid(options.field(), str::format("Line {} of '{}' is {}, which is ambiguous: it could be one "
                                              "number or several.{} Set {}{} if it parts columns.",
                                              lone.example_line, options.field(), str::quote(lone.example),
                                              ragged, options.prefix(), remedy));
}

// Whether the mark lies inside numbers. The fields beside the file decide, else its header.
bool is_one_column(const LoneNumbers& lone, const TableOptions& options) {
  const bool comma = lone.mark == ',';
  if (comma ? comma_is_a_mark(options) : options.thousands != 0) return comma || options.thousands == ' ';
  const ColumnChoice& choice = options.choice;
  if (std::ranges::any_of(choice.indices, std::identity())) return false;
  const bool is_named = !choice.names.empty();

  // numpy.savetxt writes its header as a comment; one with ", " in it is more likely a sentence.
  const bool comment_is_header =
      lone.heading.empty() && (is_named || lone.comment.find(", ") == lone.comment.npos);
  const std::string_view header = comment_is_header ? lone.comment : lone.heading;
  if (is_named && same_letters(header_name(header), choice.names[0])) return true;
  if (Row::of(header, lone.mark).length > 1) return false;

  const bool one_name = !lone.heading.empty() && (lone.heading_adjoins || is_named);
  const bool like_decimals = comma && lone.most_marks == 1;
  if (one_name && (like_decimals || lone.leading_zero || lone.uneven_line != 0)) return true;
  if (comma && options.decimal == '.') return false;
  if (one_name || like_decimals || lone.leading_zero) throw one_number_or_columns(lone, options);
  return false;
}

}  // namespace

std::optional<char> declared_separator(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() < 6 || str::lowercase(text.substr(0, 4)) != "sep=") return std::nullopt;
  const bool alone = text[5] == '\r' || text[5] == '\n' || text[5] == '"' || text[5] == text[4];
  const bool usable = std::string_view("\t ,;|:~^").find(text[4]) != std::string_view::npos;
  return alone && usable ? std::optional(text[4]) : std::nullopt;
}

char find_separator(std::string_view text, const TableOptions& options) {
  if (options.separator != 0) return options.separator;
  if (const std::optional<char> declared = declared_separator(text)) return *declared;
  const char separator = elect_separator(text, options);
  if (separator != ',' && separator != spaces && separator != no_separator) return separator;
  const std::optional<LoneNumbers> lone = find_lone_numbers(text, separator, options);
  if (!lone) return separator;
  return is_one_column(*lone, options) ? no_separator : lone->mark;
}

}  // namespace clserve::table
