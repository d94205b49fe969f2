#include "formats/table/cursor.hpp"

#include <algorithm>
#include <utility>

namespace clserve::table {
namespace {

bool is_comment(std::string_view line) {
  // A spreadsheet has quoted it, unless it is the label of numbers.
  if (line.starts_with("\"# "))
    return std::ranges::none_of(line.substr(std::min(line.find('"', 1), line.size())), is_digit);
  return line == "#" || line.starts_with("# ") || line.starts_with("#\t");
}

}  // namespace

std::string_view trimmed(std::string_view cell) {
  const auto is_visible = [](unsigned char byte) { return byte > ' ' && byte < 0x80; };
  if (!cell.empty() && is_visible(cell.front()) && is_visible(cell.back())) return cell;
  for (std::size_t size = 0; std::exchange(size, cell.size()) != cell.size();) {
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

std::string_view Cursor::rest_of_line() const { return {at_, words::find(at_, end_, line_ends)}; }

bool Cursor::is_row(std::string_view line) const {
  if (keeps_ == Keep::BlankLines) return true;
  if (keeps_ == Keep::EmptyRows && separator_ != spaces && line.find(separator_) != line.npos) return true;
  line = trimmed(line);
  // A lone "" is how CSV writers tell an empty cell from a blank line. Ctrl-Z ends old DOS files.
  return line == "\"\"" || line.find_first_not_of(" \t,;|\"\x1A") != line.npos;
}

bool Cursor::skip_to_row() {
  while (at_ != end_) {
    row_line_ = ++lines_;
    const char* first = at_;
    while (first != end_ && is_blank(*first)) ++first;
    if (first != end_ && (*first == '-' || is_digit(*first))) return in_row_ = true;
    const std::string_view line = rest_of_line();
    if (is_comment(trimmed(line))) {
      const std::string_view words = trimmed(line.substr(line.find('#') + 1));
      if (!words.empty()) comment_ = words;
    } else if (is_row(line)) {
      return in_row_ = true;
    }
    at_ += line.size();
    pass_line_end();
  }
  return false;
}

bool Cursor::ends_cell(const char* place) const {
  if (place == end_ || is_line_end(*place)) return true;
  if (separator_ == spaces) return is_blank(*place);
  if (separator_ == wide_gaps)
    return *place == '\t' || (*place == ' ' && place + 1 != end_ && place[1] == ' ');
  return *place == separator_;
}

const char* Cursor::cell_end() const {
  if (separator_ != spaces && separator_ != wide_gaps) return separator_or_line_end();
  const char* place = at_;
  while (!ends_cell(place)) ++place;
  return place;
}

const char* Cursor::skip_padding(const char* place) const {
  while (place != end_ && is_blank(*place) && !(*place == '\t' && separator_ == '\t')) ++place;
  return place;
}

// Null unless the cell at the cursor is one well-formed quotation: a stray quote must not swallow rows.
const char* Cursor::closing_quote() const {
  if (at_ == end_ || *at_ != '"') return nullptr;
  for (const char* place = at_ + 1; (place = std::find(place, end_, '"')) != end_; place += 2) {
    if (place + 1 != end_ && place[1] == '"') continue;
    return ends_cell(place + 1) || ends_cell(skip_padding(place + 1)) ? place : nullptr;
  }
  return nullptr;
}

std::string_view Cursor::next_odd_cell() {
  at_ = skip_padding(at_);
  const char* const first = at_;
  const char* const closing = closing_quote();
  if (closing) lines_ += std::count(std::exchange(at_, closing), closing, '\n');
  at_ = cell_end();
  const std::string_view cell = closing ? std::string_view(first + 1, closing) : std::string_view(first, at_);
  pass_cell_end();
  return trimmed(cell);
}

}  // namespace clserve::table
