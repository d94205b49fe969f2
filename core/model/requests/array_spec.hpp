// An array as a request gave it. Its numbers stay text until their dtype is known, so that nothing is
// rounded twice.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/array.hpp"
#include "model/problem.hpp"

namespace clserve {

// The numbers of a list or a text file; formats/text/numerals.hpp converts them.
struct Numerals {
  Shape shape;               // empty for a lone number
  bool all_integers = true;  // as written: 1.0 is not
  BlockPtr text;
  Columns columns;
  bool has_gaps = false;  // a list's nulls, which formats/text/gaps.hpp settles
};

struct Generator {
  enum class Kind { Range, Fill, Random };
  Kind kind = Kind::Range;
  std::uint64_t n = 0;
  std::string start = "0";
  std::string step = "1";
  std::string value;
  std::uint64_t seed = 0;
};

// How a text file was read.
struct TextOrigin {
  std::optional<std::string> column;  // the header of the one column that was read
  std::uint64_t skipped_lines = 0;
  std::optional<std::uint64_t> missing;  // the number of gaps, if they were allowed
  bool is_one_row = false;               // the vector is a lone row of several columns, not a column
};

// A stored array that a request names.
struct StoredName {
  std::string name;
  std::string field;                // that gave the name: "a.array"
  std::optional<Diagnostic> place;  // in that field, if it is an expression
};

struct ArraySpec {
  std::string field;  // for messages: "a", "args.x"
  std::variant<Numerals, Array, Generator> content;
  std::optional<DType> dtype;  // given beside the content; converts an Array
  std::optional<TextOrigin> text;
  std::optional<StoredName> stored;   // its Array becomes the content before the request is bound
  std::vector<std::string> warnings;  // on how it was read
  // Only a kernel takes complex numbers, as pairs, and records, as bytes.
  enum class LastAxis : std::uint8_t { Numbers, Complex, Record } last_axis = LastAxis::Numbers;
};

}  // namespace clserve
