// 1,5 proves a decimal comma, 1.234,5 both marks, and 1,234 nothing. Contradictions are reported when read.
#include "formats/table/punctuation.hpp"
#include "system/str.hpp"

namespace clserve::table {

Marks find_marks(const Layout& layout, const TableOptions& options) {
  const char usual = options.decimal == ',' ? '.' : ',';
  if (options.decimal != 0) return {options.decimal, options.thousands != 0 ? options.thousands : usual};
  Cursor cursor = layout.start;
  const bool may_hold_commas = cursor.separator() == ',' ? layout.has_quotes : holds(cursor.rest(), ',');
  if (!may_hold_commas) return {'.', options.thousands};

  const bool any_point = holds(cursor.rest(), '.');
  Marks proven{0};
  Excerpt open_comma;
  Excerpt open_point;
  std::string numeral;
  const auto weigh = [&](std::string_view cell) {
    if (!holds(cell, ',') && (proven.decimal == '.' || !holds(cell, '.'))) return;
    const Spelling with_point = read_number(cell, point_marks, numeral);
    const Spelling with_comma = read_number(cell, comma_marks, numeral);
    Excerpt& open = holds(cell, ',') ? open_comma : open_point;
    if (with_point && with_comma && open.line == 0) open = {cell, cursor.line()};
    if ((with_point == NoNumber) == (with_comma == NoNumber)) return;
    const Marks marks = with_point ? point_marks : comma_marks;
    if (proven.decimal == 0) proven.decimal = marks.decimal;
    if (proven.decimal == marks.decimal && std::max(with_point, with_comma) == WithThousands) proven = marks;
  };
  std::uint64_t rows = 0;
  do {
    std::size_t column = 0;
    for (const auto& [first, past_last] : layout.spans) {
      for (; column < first && cursor.has_cell(); ++column) cursor.next_cell();
      for (; column < past_last && cursor.has_cell(); ++column) weigh(cursor.next_cell());
    }
    if (proven.thousands != 0 || (proven.decimal == ',' && !any_point)) break;
  } while (++rows < options.rows && cursor.next_row());

  // A comma is the decimal mark beside another thousands mark, and between semicolons.
  const bool by_custom = options.thousands != 0 || (cursor.separator() == ';' && open_point.line == 0);
  const bool comma = proven.decimal == ',' || (proven.decimal == 0 && open_comma.line != 0 && by_custom);
  const char thousands = options.thousands != 0 ? options.thousands : proven.thousands;
  const Excerpt& doubt = comma ? open_point : open_comma;
  if (thousands != 0 || doubt.line == 0) return {comma ? ',' : '.', thousands};
  throw options.refusal(
      "Line {2} of '{0}' has {3}, which is ambiguous. Set {1}thousands={4} if that mark parts "
      "thousands, or {1}decimal={4} if it is the decimal mark.",
      doubt.line, str::quote(doubt.text), comma ? '.' : ',');
}

}  // namespace clserve::table
