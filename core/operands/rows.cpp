#include "operands/rows.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "formats/elements.hpp"
#include "operands/operand.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// One row of text is read as a vector, and so is one row under a header.
Shape as_table(const Array& array, bool is_one_row) {
  if (array.shape.size() != 1 || array.count() < 2 || !(is_one_row || array.columns.size() > 1))
    return array.shape;
  return {1, array.count()};
}

std::uint64_t count_rows(const Shape& given, const Shape& row, bool is_text, bool is_raw) {
  const std::uint64_t count = count_of(given);
  const std::uint64_t width = count_of(row);
  if (given == Shape{0}) return 0;
  if (!given.empty() && std::ranges::equal(std::span(given).subspan(1), row)) return given.front();
  if (given == row && !is_text) return 1;
  const std::uint64_t given_width = given.size() < 2 ? 1 : given.back();
  const bool lines_fit = given.size() <= 2 && (width == 1 || is_text) &&
                         (given_width == width || (!row.empty() && given_width == row.back()));
  if (width > 0 && count % width == 0 && (lines_fit || (is_raw && given.size() == 1))) return count / width;

  if (is_text && row.size() < 2) {
    throw invalid(
        "", str::format("The array has {} to a row, and the body has {}. Send one row to a line, and choose "
                        "among its columns with 'columns' or 'column_indices'.",
                        width == 1 ? "1 number" : str::format("{} numbers", width), given_width));
  }
  throw invalid(
      "", str::format("The body has the shape {}, which is not rows of this array: each of those {}. Send "
                      "whole rows, or replace the array with a PUT.",
                      to_string(given), row.empty() ? "is one number" : "has the shape " + to_string(row)));
}

std::string listed(const Columns::Names& columns) {
  constexpr std::size_t most = 12;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(columns.size(), most); ++i) names.push_back(str::quote(columns[i]));
  return str::join(names) + (columns.size() > most ? ", ..." : "");
}

// Where each of the array's columns is in the body. Letter case counts only where it tells two apart.
std::vector<std::size_t> places_by_name(const Columns::Names& wanted, const Columns::Names& given) {
  std::vector<std::size_t> places(wanted.size(), given.size());
  std::vector<bool> is_used(given.size());
  for (const bool exact : {true, false}) {
    const auto key = [&](const std::string& name) { return exact ? name : str::lowercase(name); };
    std::multimap<std::string, std::size_t> unused;
    for (std::size_t place = 0; place < given.size(); ++place) {
      if (!is_used[place]) unused.emplace(key(given[place]), place);
    }
    for (std::size_t column = 0; column < wanted.size(); ++column) {
      const auto [first, last] = unused.equal_range(key(wanted[column]));
      if (places[column] < given.size() || first == last) continue;
      is_used[places[column] = first->second] = true;
      unused.erase(first);
    }
  }
  if (const auto lacking = std::ranges::find(places, given.size()); lacking != places.end()) {
    throw invalid("columns",
                  str::format("The body lacks the array's column {}. It has {}, and the array has {}.",
                              str::quote(wanted[lacking - places.begin()]), listed(given), listed(wanted)));
  }
  if (const auto extra = std::find(is_used.begin(), is_used.end(), false); extra != is_used.end()) {
    throw invalid("columns",
                  str::format("The body has a column {}, which the array has not. Choose the array's with "
                              "'columns': {}.",
                              str::quote(given[extra - is_used.begin()]), listed(wanted)));
  }
  return places;
}

BlockPtr in_order_of(const Columns::Names& wanted, const Array& rows, Budget& budget) {
  if (wanted.empty() || rows.columns.empty()) return rows.block;
  const std::vector<std::size_t> places = places_by_name(wanted, rows.columns.names());
  if (std::ranges::is_sorted(places)) return rows.block;
  const std::uint64_t size = size_of(rows.dtype);
  const std::shared_ptr<Block> ordered = Block::create(budget, rows.count() * size);
  BlockReader reader(*rows.block);
  char* next = ordered->data();
  for (std::uint64_t first = 0; first < rows.count(); first += places.size()) {
    const char* row = reader.at(first * size, places.size() * size);
    for (const std::size_t place : places) next = std::copy_n(row + place * size, size, next);
  }
  return ordered;
}

std::string doubt_about_order(const Columns::Names& wanted, const Columns::Names& given) {
  if (given.size() < 2) return {};
  if (wanted.empty())
    return str::format("The array's columns have no names, so {} were added in that order.", listed(given));
  if (std::set(wanted.begin(), wanted.end()).size() == wanted.size()) return {};
  return str::format("Among {}, the columns of one name were matched in their order.", listed(wanted));
}

}  // namespace

std::uint64_t columns_of(const Array& present) {
  const Shape shape = as_table(present, false);
  return shape.size() > 1 ? shape.back() : 1;
}

Rows rows_for(const Array* present, const ArraySpec& spec, bool is_raw, Budget& budget) {
  const DType dtype =
      present ? present->dtype : own_dtype(spec).value_or(spec.text ? DType::Float64 : natural_dtype(spec));
  Array rows = materialize(bind_operand(spec, dtype, budget), budget);
  rows.shape = as_table(rows, spec.text && spec.text->is_one_row);
  if (!present) {
    if (rows.shape.empty()) rows.shape = {1};
    return {rows, rows.shape};
  }
  Shape shape = as_table(*present, false);
  if (shape.empty())
    throw invalid("", "The array is a single number, which has no rows. Replace it with a PUT of a list.");
  rows.block = in_order_of(present->columns.names(), rows, budget);
  const std::uint64_t count =
      count_rows(rows.shape, {shape.begin() + 1, shape.end()}, spec.text.has_value(), is_raw);
  rows.shape = shape;
  rows.shape.front() = count;
  shape.front() += count;
  check_shape(shape, "the array");
  return {rows, shape, doubt_about_order(present->columns.names(), rows.columns.names())};
}

}  // namespace clserve
