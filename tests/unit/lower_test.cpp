// From a pass to plans that a device can run.
#include <algorithm>

#include "catch.hpp"
#include "graph/expression.hpp"
#include "lower/placing.hpp"
#include "lower/planning.hpp"
#include "lower/slice_plan.hpp"
#include "lower/tiling.hpp"
#include "model/numbers/element.hpp"
#include "ops/computation.hpp"
#include "small_gpu.hpp"
#include "system/str.hpp"
#include "views.hpp"

namespace clserve {
namespace {

// A view that lies anywhere within `count` elements. Its axes may skip, overlap, run backwards or stand
// still.
View any_view_within(std::uint64_t count, const Shape& lengths, std::mt19937_64& random) {
  View view = plain_view(lengths);
  auto spare = static_cast<std::int64_t>(count - 1);
  const bool stays_plain = random() % 4 == 0 && count_of(lengths) <= count;
  for (std::size_t axis = lengths.size(); axis-- > 0;) {
    const auto steps = static_cast<std::int64_t>(lengths[axis] - 1);
    std::int64_t& stride = view.strides[axis];
    if (!stays_plain) {
      const std::int64_t most = spare / std::max<std::int64_t>(steps, 1) >> random() % 2;
      stride = std::min(std::array{stride, between(random, 0, 3), most}[random() % 3], most);
    }
    spare -= stride * steps;
    if (stays_plain || random() % 3 != 0) continue;
    view.offset += stride * steps;
    stride = -stride;
  }
  if (random() % 2 == 0) view.offset += between(random, 0, spare);
  return view;
}

// Of up to 2^bits elements. Only its loads matter.
Pass any_pass(const std::vector<Operand>& arrays, int bits, std::mt19937_64& random) {
  Pass pass;
  for (auto axes = between(random, 1, 4); axes-- > 0;) {
    const auto own = axes == 0 ? bits : between(random, 0, bits);
    pass.lengths.push_back(between(random, (std::int64_t{1} << own) / 2 + 1, std::int64_t{1} << own));
    bits -= own;
  }
  std::ranges::shuffle(pass.lengths, random);
  for (auto loads = between(random, 1, 4); loads-- > 0;) {
    const NodeId source = random() % arrays.size();
    const Operand& array = arrays[source];
    pass.terms.push_back({Node::Kind::Load, array.dtype, {}, pass.loads.size()});
    pass.loads.push_back({array, any_view_within(array.count(), pass.lengths, random), source});
  }
  if (random() % 2 == 0) pass.reduction = {&min_reducer, pass.dtype()};
  return pass;
}

struct PlacedPiece {
  PlacedPiece(const Pass& pass, const Pieces& pieces, const Piece& piece, const DeviceFacts& device,
              Budget& budget)
      : places(place_loads(pass, pieces, piece, plan, device, budget)) {
    const std::uint64_t output = pass.reduction ? 0 : piece.count() * size_of(pass.dtype());
    const std::uint64_t largest = std::max(output, std::ranges::max(plan.buffers, {}, &Buffer::bytes).bytes);
    fits = piece.count() > 0 && piece.count() <= 1U << 31 && largest <= device.max_allocation &&
           plan.buffer_bytes() + output <= device.global_memory;
  }

  Plan plan;
  std::vector<Placed> places;
  bool fits = false;
};

TEST_CASE("pieces read a strided pass's elements in order, from buffers that fit") {
  std::mt19937_64 random(1);
  Budget budget;
  std::vector<Operand> arrays;
  for (const auto& [dtype, count] :
       {std::pair{DType::UInt64, 400'009}, {DType::UInt32, 40'000}, {DType::UInt16, 9'001}}) {
    const auto block = Block::create(budget, count * size_of(dtype));
    for (int i = 0; i < count; ++i) write_element(dtype, block->data(), i, i);
    arrays.push_back({"a", dtype, {static_cast<std::uint64_t>(count)}, BlockPtr(block)});
  }
  DeviceFacts device = small_gpu();
  device.max_allocation = 70'000;
  device.global_memory = 4 * device.max_allocation + 70'000;

  int cut = 0;
  int gathered = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Pass pass = any_pass(arrays, 1 + trial % 16, random);
    const Pieces pieces(pass, device);
    std::uint64_t next = 0;
    int wrong = 0;
    while (const auto piece = pieces.starting_at(next)) {
      const PlacedPiece placed(pass, pieces, *piece, device, budget);
      wrong += piece->first != next || !placed.fits;
      for (std::size_t k = 0; k < pass.loads.size(); ++k) {
        const Pass::Load& load = pass.loads[k];
        const DType dtype = load.array.dtype;
        const Buffer& buffer = placed.plan.buffers.at(placed.places[k].buffer.index);
        const Buffer::Source source = buffer.source.value();
        wrong += source.offset % 4096 != 0 || source.offset + buffer.bytes > source.block->size();
        gathered += source.block != std::get<BlockPtr>(load.array.content);
        for (std::uint64_t i = 0; i < piece->count() && wrong == 0; ++i) {
          const std::uint64_t place = place_of(placed.places[k].view, piece->lengths, i);
          const std::uint64_t right = place_of(load.view, pass.lengths, next + i);
          wrong += place >= buffer.bytes / size_of(dtype) ||
                   read_element(dtype, source.block->data() + source.offset, place) != right;
        }
      }
      cut += next > 0;
      next += piece->count();
    }
    CAPTURE(trial, pass.lengths);
    REQUIRE(wrong == 0);
    REQUIRE(next == pass.count());
  }
  CHECK(cut > 200);
  CHECK(gathered > 10);
}

// These are too long to read, but a view's lowest and highest places are among its corners.
TEST_CASE("pieces of billions of elements keep within 32-bit indices and their buffers") {
  std::mt19937_64 random(2);
  const Sequence values{Generator::Kind::Random};
  const std::vector<Operand> arrays{{"a", DType::UInt8, {Sequence::longest}, values},
                                    {"b", DType::Float64, {3'000'000'019}, values}};
  DeviceFacts device = small_gpu();
  device.unified_memory = false;
  device.compute_units = 100;
  device.global_memory = std::uint64_t{80} << 30;
  device.max_allocation = device.global_memory / 4;

  int checked = 0;
  int refused = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Pass pass = any_pass(arrays, 30 + trial % 6, random);
    const Pieces pieces(pass, device);
    Budget none(0);
    std::uint64_t next = 0;
    int wrong = 0;
    while (const auto piece = pieces.starting_at(next)) {
      next += piece->count();
      try {
        const PlacedPiece placed(pass, pieces, *piece, device, none);
        wrong += !placed.fits;
        for (std::size_t k = 0; k < pass.loads.size(); ++k) {
          const auto& [buffer, view] = placed.places[k];
          const std::uint64_t count =
              placed.plan.buffers.at(buffer.index).bytes / size_of(pass.terms[k].dtype);
          for (std::uint64_t corner = 0; corner < 16; ++corner) {
            std::int64_t place = view.offset;
            for (std::size_t axis = 0; axis < view.strides.size(); ++axis)
              place += view.strides[axis] *
                       static_cast<std::int64_t>((corner >> axis & 1) * (piece->lengths[axis] - 1));
            wrong += static_cast<std::uint64_t>(place) >= count || count > 1U << 31;
          }
        }
        ++checked;
      } catch (const Problem& problem) {
        wrong += problem.code != Code::OutOfMemory;  // to gather a view on the host
        if (++refused % 20 == 0) next = pass.count();
      }
    }
    CAPTURE(trial, pass.lengths);
    REQUIRE(wrong == 0);
    REQUIRE(next == pass.count());
  }
  CHECK(checked > 500);
}

// Each lies on a multiple of its size, and a pointer has 8 bytes.
std::size_t bytes_of_arguments(const std::vector<Argument>& arguments) {
  std::size_t total = 0;
  for (const Argument& argument : arguments) {
    const auto* value = std::get_if<ValueArgument>(&argument);
    const std::size_t size = value ? value->bytes.size() : 8;
    total = (total + size - 1) / size * size + size;
  }
  return total;
}

// Of any launch of an expression in the arrays a0 to a31.
std::size_t most_bytes_of_arguments(const std::string& text, const Shape& shape) {
  DeviceFacts device = small_gpu();
  device.fp64 = true;
  device.global_memory = device.max_allocation = std::uint64_t{1} << 40;
  Budget budget;
  Computation computation{Graph(device)};
  const Builder builder{computation.graph, budget};
  Scope scope;
  for (int i = 0; i < 32; ++i) {
    scope[str::format("a{}", i)] = {
        computation.graph.given({"a", DType::Float64, shape, Sequence{Generator::Kind::Random}})};
  }
  computation.want("result", as_tensor(evaluate(parse(text), "expr", scope, builder), builder), "");

  std::size_t most = 0;
  compute(computation, true, budget, [&](const Pass& pass, const Purpose&) {
    const Pieces pieces(pass, device);
    const Piece piece = pieces.starting_at(0).value();
    if (pass.is_flat()) {
      const Tiling tiling = fitted_to(pass, default_tiling(nullptr, pass.dtype(), device), device);
      const Plan plan = plan_piece(pass, tiling, pieces, piece, device, budget);
      most = std::max(most, bytes_of_arguments(plan.launches.front().arguments));
    } else {
      const Site site{device, budget};
      constexpr std::size_t own =
          108;  // of `gather`, which has the most: padding, two structs, five pointers
      most = std::max(most, bytes_of_arguments(SlicePlan(pass, pieces, piece, {}, site).inputs()) + own);
    }
    return Block::create(budget, bytes_of(pass.result().dtype, pass.result().shape));
  });
  return most;
}

// `pattern` for a0, a1 and so on, added up.
std::string added_up(std::string_view pattern, int terms) {
  std::vector<std::string> parts;
  for (int i = 0; i < terms; ++i) {
    parts.emplace_back(pattern);
    for (std::size_t at = 0; (at = parts.back().find('@')) != pattern.npos;)
      parts.back().replace(at, 1, str::format("a{}", i % 32));
  }
  return "(" + str::join(parts, " + ") + ")";
}

TEST_CASE("no kernel has more than the 1,024 bytes of arguments that OpenCL promises") {
  std::size_t most = 0;
  for (const std::size_t axes : {1, 2, 5, 28}) {
    for (const int terms : {3, 22, 40}) {
      const std::string plain = added_up("@", terms);
      const std::string reversed = added_up("@[::-1].T", terms);
      for (const std::string& text : {
               reversed,
               added_up("@[::-1].T * 1.5 - 2", terms),
               "a0[::-1].T + " + added_up("a0 * 1.5 - 2", terms),
               str::format("argmax({}[::-1].T * a0)", plain),
               str::format("var({}[::-1].T * a0, axis=0)", plain),
               str::format("dot({}, reshape(a0, -1)[:2])", reversed),
               str::format("where({} > 0, {}, {})[::-1].T * a0", plain, reversed, added_up("@.T", terms)),
               // The same loads on both sides, until one side is broadcast.
               str::format("{0}[:1] * {0}", added_up("@.T", terms)),
               str::format("{0}[:1] * {0}", added_up("@[::-1]", terms)),
               str::format("reshape({}, {})[::-1].T * 2", added_up("reshape(@, -1)[::-1]", terms),
                           "a0.shape"),
           }) {
        CAPTURE(axes, terms, text.substr(0, 60));
        const std::size_t bytes = most_bytes_of_arguments(text, Shape(axes, 2));
        CHECK(bytes <= 1024);
        most = std::max(most, bytes);
      }
    }
  }
  CHECK(most > 800);
}

}  // namespace
}  // namespace clserve
