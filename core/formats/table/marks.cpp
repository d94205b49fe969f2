#include "formats/table/marks.hpp"

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve::table {
namespace {

bool holds(std::string_view text, char letter) { return text.find(letter) != std::string_view::npos; }

// What the cells say about their marks. 1,5 proves a decimal comma, 1.234,5 proves both marks, and 1,234
// proves nothing.
class Evidence {
 public:
  void add(std::string_view cell, std::uint64_t line) {
    if (!holds(cell, ',') && (decimal_ == '.' || !holds(cell, '.'))) return;
    const std::optional<Spelling> with_point = read_number(cell, point_marks, numeral_);
    const std::optional<Spelling> with_comma = read_number(cell, comma_marks, numeral_);
    if (with_point && with_comma) {
      Example& open = holds(cell, ',') ? open_comma_ : open_point_;
      if (open.line == 0) open = {cell, line};
    } else if (with_point) {
      prove(point_marks, *with_point);
    } else if (with_comma) {
      prove(comma_marks, *with_comma);
    }
  }

  bool proves_all() const { return thousands_ != 0; }
  char decimal() const { return decimal_; }
  bool has_decimal_comma() const { return decimal_ == ',' || (decimal_ == 0 && open_comma_.line != 0); }

  Marks verdict(char separator, const TableOptions& options) const {
    if (proves_all()) return {decimal_, thousands_};
    // Semicolons part the cells where the comma is the decimal mark.
    const bool by_custom =
        decimal_ == 0 && separator == ';' && open_comma_.line != 0 && open_point_.line == 0;
    const bool comma = decimal_ == ',' || by_custom;
    const Example& doubt = comma ? open_point_ : open_comma_;
    if (doubt.line == 0) return {comma ? ',' : '.'};
    throw invalid(
        options.field(),
        str::format("Line {0} of '{1}' has {2}, which is ambiguous. Set {3}thousands={4} if that mark parts "
                    "thousands, or {3}decimal={4} if it is the decimal mark.",
                    doubt.line, options.field(), str::quote(doubt.cell), options.prefix(),
                    comma ? '.' : ','));
  }

 private:
  struct Example {
    std::string_view cell;
    std::uint64_t line = 0;
  };

  // A cell that contradicts an earlier one is reported when it is read.
  void prove(Marks marks, Spelling spelling) {
    if (decimal_ == 0) decimal_ = marks.decimal;
    if (decimal_ == marks.decimal && spelling.thousands > 0) thousands_ = marks.thousands;
  }

  char decimal_ = 0;
  char thousands_ = 0;
  Example open_comma_;
  Example open_point_;
  std::string numeral_;
};

}  // namespace

Marks find_marks(const Layout& layout, const TableOptions& options) {
  if (options.decimal != 0) {
    const Marks usual = options.decimal == ',' ? comma_marks : point_marks;
    return {options.decimal, options.thousands != 0 ? options.thousands : usual.thousands};
  }
  Cursor cursor = layout.start;
  const std::string_view text = cursor.rest();
  if (!holds(text, cursor.separator() == ',' ? '"' : ',')) return {'.', options.thousands};

  const bool any_point = holds(text, '.');
  Evidence evidence;
  std::uint64_t rows = 0;
  do {
    std::size_t column = 0;
    for (const auto& [first, past_last] : layout.spans) {
      for (; column < past_last && cursor.has_cell(); ++column) {
        const std::string_view cell = cursor.next_cell();
        if (column >= first) evidence.add(cell, cursor.line());
      }
    }
    if (evidence.proves_all() || (evidence.decimal() == ',' && !any_point)) break;
  } while (++rows < options.rows && cursor.next_row());
  // With another thousands mark given, a comma can only be the decimal mark.
  if (options.thousands != 0) return {evidence.has_decimal_comma() ? ',' : '.', options.thousands};
  return evidence.verdict(cursor.separator(), options);
}

}  // namespace clserve::table
