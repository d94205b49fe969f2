#include <algorithm>
#include <array>
#include <functional>

#include "formats/table/punctuation.hpp"

namespace clserve::table {
namespace {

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
  constexpr std::size_t longest = 4096;
  const std::string_view line = Cursor(cursor.rest().substr(0, longest), no_separator).rest_of_line();
  return line.size() < longest ? line : line.substr(0, line.find_last_of("0123456789") + 1);
}

// Each line with a number in it votes for the first candidate that fits it best.
char elect_separator(std::string_view text, const TableOptions& options) {
  // Those that turn up inside cells least often come first, and marks that are said to be in numbers last.
  std::array candidates{'\t', ';', '|', ',', spaces, no_separator};
  const bool comma_is_mark = options.decimal == ',' || options.thousands == ',';
  if (comma_is_mark) std::swap(candidates[3], candidates[5]);
  if (options.thousands == ' ') std::swap(candidates[4], candidates[5]);
  std::array<int, 6> votes{};
  Cursor cursor(text, no_separator);
  for (std::size_t row = 0; row < sampled_rows && cursor.next_row(); ++row) {
    std::array<Fit, 6> fits{};
    std::ranges::transform(candidates, fits.begin(), std::bind_front(fit_of, sample_of(cursor)));
    const std::size_t best = std::ranges::max_element(fits) - fits.begin();
    const bool prose = candidates[best] == spaces && fits[best] == Fit::SomeNumbers;  // "Run 5"
    if (fits[best] != Fit::None) votes[best] += prose ? 1 : 20;
  }
  const auto winner = std::ranges::max_element(votes);
  return *winner > 0 ? candidates[winner - votes.begin()] : ',';
}

// Lines such as 1,5 or 1 234, each of which reads as one number and also as several.
struct LoneNumbers {
  char mark = 0;  // the comma or space that would otherwise part two cells
  Excerpt example;
  std::size_t most_marks = 0;
  bool uneven = false;        // as columns, they would be ragged
  bool leading_zero = false;  // 1,050
  Excerpt heading;            // the row above them
  Cursor first{{}, no_separator};
};

// No mark unless the whole table is like that.
LoneNumbers find_lone_numbers(std::string_view text, char separator, const TableOptions& options) {
  LoneNumbers found;
  std::string numeral;
  // A column of plain numbers is followed to its first mark, wherever that is.
  const bool may_have_marks = separator == no_separator && (holds(text, ',') || holds(text, ' '));
  Cursor cursor(text, no_separator, options.skip_lines.value_or(0));
  for (std::uint64_t row = 0, numbers = 0; numbers < options.rows && cursor.next_row(); ++row) {
    if (row >= sampled_rows && (found.mark != 0 || !may_have_marks)) break;
    const std::string_view line = trimmed(sample_of(cursor));
    const char mark = holds(line, ',') ? ',' : holds(line, ' ') ? ' ' : 0;
    if (row >= sampled_rows && mark == 0) {
      ++numbers;
    } else if ((options.decimal != ',' && read_number(line, point_marks, numeral)) ||
               (options.decimal != '.' && read_number(line, comma_marks, numeral))) {
      if (mark != 0 && found.mark != mark && found.mark != ',')
        std::tie(found.mark, found.example) = std::pair(mark, Excerpt{line, cursor.line()});
      const std::size_t marks = std::ranges::count(line, found.mark);
      if (numbers++ == 0) found.first = cursor;
      found.uneven |= numbers > 1 && marks != found.most_marks;
      found.most_marks = std::max(found.most_marks, marks);
      for (std::size_t at = 0; at + 2 < line.size(); ++at)
        found.leading_zero |= line[at] == found.mark && line[at + 1] == '0' && is_digit(line[at + 2]);
    } else if (separator != no_separator && fit_of(line, separator) == Fit::OnlyNumbers) {
      return {};
    } else if (numbers == 0) {
      found.heading = {line, cursor.line()};
    }
  }
  return found;
}

// Whether the mark lies inside numbers. The fields beside the file decide, else its header.
bool is_one_column(const LoneNumbers& lone, const TableOptions& options) {
  const bool comma = lone.mark == ',';
  if (comma && (options.decimal == ',' || options.thousands == ',')) return true;
  if (!comma && options.thousands != 0) return options.thousands == ' ';
  if (std::ranges::any_of(options.choice.indices, std::identity())) return false;
  const bool is_named = !options.choice.names.empty();

  // numpy.savetxt writes its header as a comment; one with ", " in it is more likely a sentence.
  const bool has_heading = lone.heading.line != 0;
  const bool comment_is_header =
      !has_heading && (is_named || lone.first.comment().find(", ") == std::string_view::npos);
  const std::string_view header = comment_is_header ? lone.first.comment() : lone.heading.text;
  if (is_named && same_letters(header_name(header), options.choice.names[0])) return true;
  if (Row::of(header, lone.mark).length > 1) return false;

  const bool one_name = has_heading && (lone.heading.line + 1 == lone.first.line() || is_named);
  const bool like_numbers = (comma && lone.most_marks == 1) || lone.leading_zero;
  if (one_name && (like_numbers || lone.uneven)) return true;
  if ((comma && options.decimal == '.') || !(one_name || like_numbers)) return false;
  throw options.refusal(
      "Line {2} of '{0}' is {3}, which is ambiguous: it could be one number or several.{4} Set {1}{5} if it "
      "parts columns.",
      lone.example.line, str::quote(lone.example.text),
      lone.uneven ? " As columns the rows would be ragged." : "",
      comma ? options.message("decimal=, if the comma is a decimal mark, {1}thousands=, if it marks "
                              "thousands, or {1}decimal=.")
            : options.message("thousands to a space if that marks thousands, or {1}separator=space"));
}

}  // namespace

std::optional<char> declared_separator(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() < 6 || str::lowercase(text.substr(0, 4)) != "sep=") return std::nullopt;
  const bool alone = text[5] == '\r' || text[5] == '\n' || text[5] == '"' || text[5] == text[4];
  return alone && holds("\t ,;|:~^", text[4]) ? std::optional(text[4]) : std::nullopt;
}

char find_separator(std::string_view text, const TableOptions& options) {
  if (options.separator != 0) return options.separator;
  if (const std::optional<char> declared = declared_separator(text)) return *declared;
  const char separator = elect_separator(text, options);
  if (separator != ',' && separator != spaces && separator != no_separator) return separator;
  const LoneNumbers lone = find_lone_numbers(text, separator, options);
  return lone.mark == 0 ? separator : is_one_column(lone, options) ? no_separator : lone.mark;
}

}  // namespace clserve::table
