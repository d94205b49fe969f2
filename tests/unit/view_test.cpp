#include "graph/view.hpp"

#include <algorithm>
#include <numeric>

#include "catch.hpp"
#include "problems.hpp"
#include "views.hpp"

namespace clserve {
namespace {

using Places = std::vector<std::int64_t>;

Places places_of(const View& view, const Shape& shape) {
  Places places(count_of(shape));
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = place_of(view, shape, i);
  return places;
}

// A plain view, but for some axes that skip, run backwards or stand still.
View any_view_of(const Shape& shape, std::mt19937_64& random) {
  View view{between(random, 0, 1000), Places(shape.size())};
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= static_cast<std::int64_t>(shape[axis])) {
    if (random() % 4 == 0) stride = between(random, -9, 9);
    view.strides[axis] = stride;
  }
  return view;
}

// Deals out the factors of 24.
Shape any_shape_of_24(std::mt19937_64& random) {
  Shape shape(between(random, 1, 5), 1);
  for (const int factor : {2, 2, 2, 3}) shape[random() % shape.size()] *= factor;
  return shape;
}

// If any strides give these places, those of each axis's first step do.
bool have_strides(const Places& places, const Shape& shape) {
  View view{places[0], Places(shape.size())};
  std::uint64_t inner = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; inner *= shape[axis])
    view.strides[axis] = shape[axis] > 1 ? places[inner] - places[0] : 0;
  return places_of(view, shape) == places;
}

TEST_CASE("a selection reads what NumPy's index does") {
  const View cube = plain_view({2, 3, 4});
  CHECK(cube == View{0, {12, 4, 1}});
  const auto read = [](const View& view, const Selection& selection) {
    return places_of(selected(view, selection), selection.shape);
  };
  const Selection sliced{{2, 1, 2}, {{1, -2}, {}, {2, 2}}, {1, 2, 1}};  // [1, ::-2, None, 1::2]
  CHECK(read(cube, sliced) == Places{21, 23, 13, 15});
  const Selection transposed{{2, 1, 2}, {{2, 1}, {1, 1}, {0, 1}}, {0, 0, 0}};
  CHECK(read(selected(cube, sliced), transposed) == Places{21, 13, 23, 15});
  CHECK(read(cube, {{}, {}, {1, 1, 3}}) == Places{19});

  CHECK(read({5, {2}}, broadcast({3}, {2, 3})) == Places{5, 7, 9, 5, 7, 9});
  CHECK(read({5, {2, 7}}, broadcast({2, 1}, {2, 3})) == Places{5, 5, 5, 7, 7, 7});
  CHECK(read({5, {}}, broadcast({}, {2})) == Places{5, 5});
}

TEST_CASE("a step that is never taken cannot overflow") {
  const View view{3, {1 << 20}};
  CHECK(selected(view, {{1}, {{0, INT64_MAX}}, {2}}) == View{3 + (2 << 20), {1 << 20}});
  CHECK(selected(view, {{0}, {{0, INT64_MAX}}, {INT64_MAX}}) == View{0, {0}});
}

TEST_CASE("shapes broadcast from their last axis") {
  CHECK(common_shape({8, 1, 6, 1}, {7, 1, 5}) == Shape{8, 7, 6, 5});
  CHECK(common_shape({}, {2, 3}) == Shape{2, 3});
  CHECK(common_shape({1, 3}, {0, 1}) == Shape{0, 3});
  CHECK(mentions(problem_from([] { common_shape({2, 3}, {2}); }), "[2, 3] and [2]"));
  CHECK(mentions(problem_from([] { common_shape({0}, {2}); }), "do not broadcast"));
}

TEST_CASE("a view is contiguous just when its elements follow each other") {
  std::mt19937_64 random(1);
  int wrong = 0;
  int contiguous = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Shape shape = any_shape_of_24(random);
    const View view = any_view_of(shape, random);
    Places in_order(24);
    std::iota(in_order.begin(), in_order.end(), view.offset);
    contiguous += is_contiguous(view, shape);
    wrong += is_contiguous(view, shape) != (places_of(view, shape) == in_order);
  }
  CHECK(wrong == 0);
  CHECK((contiguous > 500 && contiguous < 1500));
}

TEST_CASE("a reshape keeps the order, and is refused only where no strides would do") {
  std::mt19937_64 random(2);
  int wrong = 0;
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const Shape from = any_shape_of_24(random);
    const Shape to = any_shape_of_24(random);
    const View view = any_view_of(from, random);
    const Places places = places_of(view, from);
    const std::optional<View> result = reshaped(view, from, to);
    refused += !result;
    wrong += result ? places_of(*result, to) != places : have_strides(places, to);
  }
  CHECK(wrong == 0);
  CHECK(refused > 500);
  CHECK(reshaped({0, {1, 7}}, {3, 0}, {0, 5}));
}

}  // namespace
}  // namespace clserve
