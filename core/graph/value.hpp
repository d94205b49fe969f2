#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/graph.hpp"

namespace clserve {

// What a part of an expression stands for.
struct Value {
  struct None {};
  struct Ellipsis {};
  struct Slice {
    std::optional<std::int64_t> start;
    std::optional<std::int64_t> stop;
    std::optional<std::int64_t> step;
  };
  struct Items {
    std::vector<Value> items;
    bool is_list = false;  // or else a tuple
  };
  std::variant<None, Number, Tensor, Ellipsis, Slice, std::string, Items> content;
  Columns columns;               // of a table, or of some of its rows
  std::optional<Integer> whole;  // of a lone integer that the job gave, which can then be an index

  template <class T>
  const T* get() const {
    return std::get_if<T>(&content);
  }
};

inline Value integer_value(const Integer& integer) { return {Number(integer)}; }

// What an expression's steps are added to.
struct Builder {
  Graph& graph;
  Budget& budget;
};

// All of these throw invalid for a value of another kind.

// A list becomes an array, and a number stays one.
Value as_operand(const Value& value, Builder builder);
// A number takes its own type.
Tensor as_tensor(const Value& value, Builder builder);
// A number must fit the type; an array is cast.
Tensor as_tensor(const Value& value, Type type, Builder builder);
// An index or a length. One that 64 bits cannot hold becomes the nearest that they can.
std::int64_t as_whole(const Value& value);
bool as_truth(const Value& value, std::string_view name);

Number element_value(const Array& array, std::uint64_t index);

// "a tuple"
std::string_view kind_of(const Value& value);

}  // namespace clserve
