#include "graph/indexing.hpp"

#include <algorithm>

#include "formats/columns.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::int64_t position_in(std::int64_t index, std::uint64_t length, std::size_t axis) {
  const auto signed_length = static_cast<std::int64_t>(length);
  if (index >= -signed_length && index < signed_length) return index < 0 ? index + signed_length : index;
  throw invalid("", str::format("The index {} is outside axis {}, whose length is {}. Indices start at 0.",
                                index, axis, length));
}

// The places that a slice picks.
struct Picked {
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t count = 0;
};

Picked picked_by(const Value::Slice& slice, std::int64_t length) {
  const std::int64_t step = slice.step.value_or(1);
  if (step == 0) throw invalid("", "A slice's step cannot be 0.");
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const std::int64_t highest = length + lowest;
  const auto place = [&](std::int64_t given) {
    return std::clamp(given < 0 ? given + length : given, lowest, highest);
  };
  const std::int64_t start = slice.start ? place(*slice.start) : step > 0 ? lowest : highest;
  const std::int64_t stop = slice.stop ? place(*slice.stop) : step > 0 ? highest : lowest;
  const std::int64_t distance = step > 0 ? stop - start : start - stop;
  return {start, step, distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0};
}

void refuse_as_index(const Value& item, const Graph& graph) {
  const Tensor* array = item.get<Tensor>();
  if (array && graph.type(*array).condition) {
    throw invalid(
        "",
        "An array cannot be indexed by a condition, since the result's length would depend on the data. "
        "Use where: sum(a[a > 0]) is sum(where(a > 0, a, 0)), and their count is sum(a > 0). "
        "For other statistics, use their nan forms: median(a[a > 0]) is nanmedian(where(a > 0, a, nan)).");
  }
  if ((array && !array->shape.empty()) || item.get<Value::Items>())
    throw invalid(
        "", "An array cannot be indexed by an array or a list. Use numbers and slices, or write a kernel.");
  if (item.get<std::string>())
    throw invalid("", R"(A column's name stands alone in its brackets, as in x["temp"][1:].)");
}

Selection selection_for(const Shape& shape, std::vector<Value> items, const Graph& graph) {
  const auto is_ellipsis = [](const Value& item) { return item.get<Value::Ellipsis>() != nullptr; };
  const auto ellipses = std::ranges::count_if(items, is_ellipsis);
  if (ellipses > 1) throw invalid("", "An index may have only one '...'.");
  if (ellipses == 0) items.push_back({Value::Ellipsis{}});
  for (const Value& item : items) refuse_as_index(item, graph);
  const std::size_t named = std::ranges::count_if(
      items, [&](const Value& item) { return !is_ellipsis(item) && !item.get<Value::None>(); });
  if (named > shape.size()) {
    throw invalid(
        "", str::format("The array has the shape {}, so it takes at most {} {}, not {}.", to_string(shape),
                        shape.size(), shape.size() == 1 ? "index" : "indices", named));
  }
  items.insert(items.erase(std::ranges::find_if(items, is_ellipsis)), shape.size() - named, {Value::Slice{}});

  Selection selection;
  for (const Value& item : items) {
    const std::size_t axis = selection.starts.size();
    if (item.get<Value::None>()) {
      selection.add(1, {});
    } else if (const auto* slice = item.get<Value::Slice>()) {
      const Picked picked = picked_by(*slice, static_cast<std::int64_t>(shape[axis]));
      selection.add(picked.count, {axis, picked.step});
      selection.starts.push_back(picked.start);
    } else {
      selection.starts.push_back(position_in(as_whole(item), shape[axis], axis));
    }
  }
  return selection;
}

std::vector<Value> items_of(const Value& value) {
  const auto* tuple = value.get<Value::Items>();
  return tuple ? tuple->items : std::vector{value};
}

Value part_of(const std::vector<Value>& tuple, const Value& index) {
  const auto* slice = index.get<Value::Slice>();
  if (!slice) return tuple[position_in(as_whole(index), tuple.size(), 0)];
  const Picked picked = picked_by(*slice, static_cast<std::int64_t>(tuple.size()));
  Value::Items part;
  for (std::int64_t i = 0; i < picked.count; ++i) part.items.push_back(tuple[picked.start + i * picked.step]);
  return {std::move(part)};
}

Value named_column(const Tensor& table, const Columns& columns, const std::string& name, Graph& graph) {
  if (columns.empty()) {
    throw invalid(
        "",
        "This array has no named columns: only a table that was read under a header has, and its rows. "
        "A function's input has none. Pick one by its number, from 0, as in x[..., 0].");
  }
  const std::vector<std::size_t> matches = columns_named(columns.names(), header_name(name));
  if (matches.empty())
    throw invalid("", str::format("This array has no column named {}.{}", str::quote(name),
                                  advice_on_name(name, columns.names())));
  if (matches.size() > 1) {
    throw invalid(
        "", str::format("More than one column is named {}. Pick one by its number: x[..., {}] or x[..., {}].",
                        str::quote(name), matches[0], matches[1]));
  }
  if (table.shape.size() == 1 && columns.size() == 1) return {table};
  return {
      graph.view(table, selection_for(table.shape, {{Value::Ellipsis{}}, integer_value(matches[0])}, graph))};
}

}  // namespace

Value indexed(const Value& x, const Value& index, Builder builder) {
  if (const auto* tuple = x.get<Value::Items>(); tuple && !tuple->is_list)
    return part_of(tuple->items, index);
  const Tensor array = as_tensor(x, builder);
  if (const auto* name = index.get<std::string>())
    return named_column(array, x.columns, *name, builder.graph);
  const auto* several = index.get<Value::Items>();
  const std::vector<Value> items = several && !several->is_list ? several->items : std::vector{index};
  const Tensor view = builder.graph.view(array, selection_for(array.shape, items, builder.graph));
  const bool is_one_column = x.columns.size() == 1;
  const bool picks_rows = array.shape.size() > 1
                              ? index.get<Value::Slice>() || index.get<Number>() || index.whole
                              : index.get<Value::Slice>() && is_one_column;
  return {view, picks_rows ? x.columns : Columns()};
}

Value attribute(const Value& x, std::string_view name, Builder builder) {
  const Tensor array = as_tensor(x, builder);
  if (name == "size") return integer_value(count_of(array.shape));
  if (name == "ndim") return integer_value(array.shape.size());
  if (name == "shape") {
    Value::Items lengths;
    std::ranges::transform(array.shape, std::back_inserter(lengths.items), integer_value);
    return {lengths};
  }
  Selection transposed{.starts = std::vector<std::int64_t>(array.shape.size())};
  for (std::size_t axis = array.shape.size(); axis-- > 0;) transposed.add(array.shape[axis], {axis, 1});
  return {builder.graph.view(array, transposed)};
}

Value reshape(std::span<const Value> arguments, Builder builder) {
  const Tensor array = as_tensor(arguments[0], builder);
  Shape shape;
  std::optional<std::size_t> open;
  std::vector<std::string> written;
  for (const Value& item : items_of(arguments[1])) {
    const std::int64_t length = as_whole(item);
    if (length < -1 || (length == -1 && open))
      throw invalid("", "A shape's lengths must be 0 or more, but for one that may be -1.");
    if (length == -1) open = shape.size();
    shape.push_back(length == -1 ? 1 : length);
    written.push_back(std::to_string(length));
  }
  const std::uint64_t count = count_of(array.shape);
  const bool is_settled = !open || count_of(shape) > 0;
  if (open && is_settled) shape[*open] = count / count_of(shape);
  if (is_settled && count_of(shape) == count) return {builder.graph.reshape(array, shape)};
  throw invalid(
      "",
      str::format("The array has {} elements, which do not make the shape ({}).{}", count, str::join(written),
                  open ? " To leave out a last, short block, slice first: x[:len(x) // 60 * 60]." : ""));
}

Value length(std::span<const Value> arguments, Builder builder) {
  if (const auto* tuple = arguments[0].get<Value::Items>()) return integer_value(tuple->items.size());
  const Shape shape = as_tensor(arguments[0], builder).shape;
  if (shape.empty()) throw invalid("", "A single number has no length. Its size is 1.");
  return integer_value(shape.front());
}

}  // namespace clserve
