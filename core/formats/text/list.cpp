#include "formats/text/list.hpp"

#include <array>

#include "formats/elements.hpp"
#include "formats/text/decimal.hpp"
#include "formats/text/numerals.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// With an exponent of two digits, none this short is too large for a double, which a parser would refuse.
constexpr std::ptrdiff_t longest_plain_number = 64;

// Copies the JSON number at `in` to `out`, and moves both past it. It must end before the text does.
// False if it is no number, or one that is better left to the parser.
bool copy_plain_number(const char*& in, char*& out, bool& is_integer) {
  const char* const limit = in + longest_plain_number;
  const auto copy_one_of = [&](char one, char other) {
    return (*in == one || *in == other) && (*out++ = *in++);
  };
  const auto copy_digits = [&] {
    const char* const first = in;
    while (is_digit(*in) && in < limit) *out++ = *in++;
    return in - first;
  };
  copy_one_of('-', '-');
  if (!copy_one_of('0', '0') && copy_digits() == 0) return false;
  if (*in == ',') return true;
  is_integer = false;
  if (copy_one_of('.', '.') && copy_digits() == 0) return false;
  if (!copy_one_of('e', 'E')) return *in == ',';
  copy_one_of('+', '-');
  const std::ptrdiff_t exponent_digits = copy_digits();
  return exponent_digits >= 1 && exponent_digits <= 2 && *in == ',';
}

}  // namespace

void ListBuilder::open() {
  if (!lengths_.empty() && index_.size() == lengths_.size())
    refuse_ragged("is a list where a number belongs");
  index_.push_back(0);
}

void ListBuilder::add(std::string_view numeral) {
  found_innermost();
  if (index_.size() != lengths_.size()) refuse_ragged("is a number where a list belongs");
  all_integers_ = all_integers_ && is_integer_numeral(numeral);
  text_.append(numeral);
  text_.append(" ");
  ++index_.back();
}

void ListBuilder::add_gap() {
  const bool all_integers = all_integers_;
  add(gap_numeral);
  all_integers_ = all_integers;
  has_gaps_ = true;
}

std::size_t ListBuilder::add_run(std::string_view json) {
  constexpr std::size_t margin = 2 * longest_plain_number;  // so that no step has to look for the end
  if (json.size() <= margin) return 0;
  const char* const last = json.data() + json.size() - margin;
  const char* taken = json.data();
  std::array<char, 16384 + margin> gathered;
  for (bool more = true; more;) {
    char* filled = gathered.data();
    std::uint64_t count = 0;
    bool all_integers = true;
    for (; filled < gathered.data() + gathered.size() - margin; ++count) {
      const char* in = taken;
      char* out = filled;
      bool is_integer = true;
      while (in < last && *in <= ' ' && (*in == ' ' || *in == '\n' || *in == '\r' || *in == '\t')) ++in;
      more = in < last && copy_plain_number(in, out, is_integer);
      if (!more) break;
      *out = ' ';
      filled = out + 1;
      taken = in + 1;
      all_integers &= is_integer;
    }
    text_.append({gathered.data(), filled});
    index_.back() += count;
    all_integers_ &= all_integers;
  }
  return taken - json.data();
}

void ListBuilder::close() {
  found_innermost();
  const std::uint64_t length = index_.back();
  index_.pop_back();
  std::optional<std::uint64_t>& expected = lengths_[index_.size()];
  if (expected && length != *expected) {
    refuse_ragged(str::format("has length {}, but the lists before it have length {}", length, *expected));
  }
  expected = length;
  if (!index_.empty()) ++index_.back();
}

Numerals ListBuilder::finish() {
  Shape shape;
  for (const std::optional<std::uint64_t>& length : lengths_) shape.push_back(length.value_or(0));
  if (count_of(shape) == 0) check_shape(shape, field_);
  return {std::move(shape), all_integers_, text_.finish(), {}, has_gaps_};
}

std::string ListBuilder::place() const {
  std::string name = field_;
  for (const std::uint64_t index : index_) name += str::format("[{}]", index);
  return name;
}

// The first number or empty list tells how many dimensions there are.
void ListBuilder::found_innermost() {
  if (lengths_.empty()) lengths_.resize(index_.size());
}

void ListBuilder::refuse_ragged(std::string_view fault) const {
  throw invalid(field_, str::format("'{}' is ragged: {} {}. Give every row the same length and depth.",
                                    field_, place(), fault));
}

}  // namespace clserve
