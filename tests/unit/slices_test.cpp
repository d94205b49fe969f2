// How a reduction by axis is cut into pieces, and dealt out to a device's seats.
#include <algorithm>
#include <bit>
#include <map>

#include "catch.hpp"
#include "lower/layout.hpp"
#include "lower/pieces.hpp"
#include "small_gpu.hpp"
#include "views.hpp"

namespace clserve {
namespace {

// As often short as long.
std::uint64_t any_length(std::mt19937_64& random, std::int64_t most_bits) {
  return between(random, 1, std::int64_t{1} << between(random, 0, most_bits));
}

// Of an array in C order, with these axes first and `kept_axes` of them kept.
Pass reduction_of(const Shape& shape, const std::vector<std::size_t>& order, std::size_t kept_axes) {
  const Operand array{"a", DType::Float32, shape, Sequence{Generator::Kind::Random}};
  Pass pass{.loads = {{array}},
            .terms = {{Node::Kind::Load, array.dtype}},
            .reduction = Reduction{&argmin_reducer, array.dtype},
            .kept_axes = kept_axes};
  for (const std::size_t axis : order) {
    pass.lengths.push_back(shape[axis]);
    pass.loads[0].view.strides.push_back(plain_view(shape).strides[axis]);
  }
  return pass;
}

// Whether a piece's last element is that of its last slice and row, as it is in a box of the pass.
bool is_box(const Pass& pass, const Pieces& pieces, const Piece& piece) {
  const View& view = pass.loads[0].view;
  const std::uint64_t last = (pieces.first_slice(piece) + piece.slices - 1) * pass.rows() +
                             pieces.first_row(piece) + piece.rows() - 1;
  return place_of(starting_from(view, pass.lengths, piece.first), piece.lengths, piece.count() - 1) ==
         place_of(view, pass.lengths, last);
}

TEST_CASE("pieces have every row of every slice once and in order, within their limits") {
  std::mt19937_64 random(1);
  DeviceFacts device = small_gpu();
  device.max_allocation = 1 << 16;
  std::map<std::string, int> seen;
  for (int trial = 0; trial < 400; ++trial) {
    const Shape shape{1 + any_length(random, 12), 1 + any_length(random, 4), 1 + any_length(random, 5)};
    std::vector<std::size_t> order{0, 1, 2};
    std::ranges::shuffle(order, random);
    const Pass pass = reduction_of(shape, order, between(random, 0, 3));
    const PieceLimits limits{.slices = random() % 2 == 0 ? UINT64_MAX : 8 * any_length(random, 8),
                             .unfinished_slices = any_length(random, 9) - 1};
    const Pieces pieces(pass, device, limits);

    std::uint64_t slice = 0;
    std::uint64_t row = 0;
    std::uint64_t unfinished = 0;
    std::map<std::string, int> wrong;
    for (auto piece = pieces.starting_at(0); piece; piece = pieces.after(*piece)) {
      wrong["order"] += pieces.first_slice(*piece) != slice || pieces.first_row(*piece) != row;
      wrong["box"] += !is_box(pass, pieces, *piece);
      wrong["the same slices"] += row > 0 && piece->slices != unfinished;
      wrong["slices"] += piece->slices > limits.slices || 8 * piece->slices > device.max_allocation;
      wrong["elements"] += 4 * piece->count() > device.max_allocation && limits.unfinished_slices > 0;
      row += piece->rows();
      wrong["end"] += row > pass.rows() || pieces.ends_its_slices(*piece) != (row == pass.rows());
      unfinished = row < pass.rows() ? piece->slices : 0;
      wrong["unfinished slices"] += unfinished > limits.unfinished_slices;
      if (unfinished == 0) std::tie(slice, row) = std::pair(slice + piece->slices, 0);
      ++seen[unfinished > 1 ? "rows cut together" : unfinished == 1 ? "rows cut" : "slices cut"];
    }
    CAPTURE(trial, pass.lengths, pass.kept_axes);
    for (const auto& [what, count] : wrong) {
      if (count > 0) FAIL(what << " is wrong " << count << " times");
    }
    REQUIRE(slice == pass.slices());
  }
  for (const char* kind : {"rows cut together", "rows cut", "slices cut"}) CHECK(seen[kind] > 20);
}

DeviceFacts large_device(DeviceType type) {
  return {.type = type,
          .compute_units = 100,
          .global_memory = std::uint64_t{8} << 30,
          .max_allocation = std::uint64_t{2} << 30};
}

TEST_CASE("a table's columns are cut across, so that a piece is one stretch of it") {
  const Pass pass = reduction_of({1'000'000'000, 8}, {1, 0}, 1);
  const Piece piece = Pieces(pass, large_device(DeviceType::Gpu)).starting_at(0).value();
  CHECK(piece.slices == 8);
  CHECK(piece.rows() > 10'000'000);
  CHECK(span_of(pass.loads[0].view, piece.lengths, DType::Float32).end == piece.count());
}

TEST_CASE("columns that the host must gather come in pieces of some mebibytes") {
  const Pass pass = reduction_of({100'000, 100'000}, {1, 0}, 1);
  const Pieces pieces(pass, large_device(DeviceType::Cpu), {.unfinished_slices = 7000});
  CHECK(4 * pieces.starting_at(0).value().count() <= 16 << 20);
}

// How often each row of each slice is taken, by the rules of kernels/skeletons/seats.cl for a GPU.
std::vector<int> times_taken(const Layout& layout, std::uint64_t seats, std::uint64_t groups) {
  std::vector<int> times(std::size_t{layout.slices} * layout.rows);
  const std::uint64_t groups_per_chunk = groups / layout.chunks;
  const std::uint64_t level = std::uint64_t{layout.width} * layout.team;
  for (std::uint64_t group = 0; group < groups; ++group) {
    for (std::uint64_t tile = group % groups_per_chunk; tile < layout.tiles; tile += groups_per_chunk) {
      for (std::uint64_t turn = 0; turn < layout.strip * seats; ++turn) {
        const std::uint64_t seat = turn % seats;
        const std::uint64_t slice = (tile * layout.strip + turn / seats) * layout.seated_slices() +
                                    seat / level * layout.width + seat % layout.width;
        if (seat / level >= layout.stack || slice >= layout.slices) continue;
        for (std::uint64_t row = group / groups_per_chunk * layout.team + seat % level / layout.width;
             row < layout.rows; row += std::uint64_t{layout.chunks} * layout.team)
          ++times[slice * layout.rows + row];
      }
    }
  }
  return times;
}

// A CPU's lanes, and so its limits, are powers of two.
Seating any_seating(bool is_cpu, std::mt19937_64& random) {
  const auto limit = [&](std::int64_t bits) {
    const std::uint64_t most = any_length(random, bits);
    return random() % 2 == 0 ? UINT32_MAX : is_cpu ? std::bit_floor(most) : most;
  };
  return {.seats = is_cpu ? 1 + 15 * (random() % 2) : any_length(random, 10),
          .least_rows = any_length(random, 6),
          .most_strip = is_cpu ? any_length(random, 6) : 1,
          .most_shared = random() % 8 == 0 ? 0 : limit(4),
          .most_seated = limit(4),
          .most_states = limit(12)};
}

TEST_CASE("a layout seats every row of every slice once, within its kernel's limits") {
  std::mt19937_64 random(2);
  std::map<std::string, int> wrong;
  std::map<std::string, int> seen;
  for (int trial = 0; trial < 4000; ++trial) {
    const bool is_cpu = trial % 2 == 0;
    const DeviceFacts device =
        trial % 4 == 1 ? small_gpu() : large_device(is_cpu ? DeviceType::Cpu : DeviceType::Gpu);
    const Seating seating = any_seating(is_cpu, random);
    const std::uint64_t slices = any_length(random, trial % 3 == 0 ? 31 : 8);
    const std::uint64_t rows = std::min(any_length(random, trial % 5 == 0 ? 40 : 14), (1U << 31) / slices);
    const Layout layout = lay_out(slices, rows, any_length(random, 10), seating, device);
    const std::uint64_t groups = groups_for(layout, device);
    const std::uint64_t sharers = std::uint64_t{layout.team} * layout.chunks;

    wrong["seats"] += layout.seated_slices() == 0 || layout.seated_slices() * layout.team > seating.seats;
    wrong["powers of two"] += !std::has_single_bit(layout.team * (is_cpu ? layout.width : 1));
    wrong["most_strip"] += layout.strip > seating.most_strip;
    wrong["most_shared"] += layout.team > 1 && layout.seated_slices() > seating.most_shared;
    wrong["most_seated"] += layout.seated_slices() > seating.most_seated;
    wrong["rows for a seat"] += rows > sharers << 28;
    wrong["most_states"] +=
        layout.chunks > 1 && layout.chunks * slices > seating.most_states && rows <= 1 << 28;
    wrong["tiles"] += layout.tiles != (slices - 1) / (layout.seated_slices() * layout.strip) + 1;
    wrong["groups"] += groups == 0 || groups % layout.chunks != 0;
    if (slices * rows > 20'000 || groups * seating.seats > 20'000) continue;
    wrong["cover"] +=
        std::ranges::any_of(times_taken(layout, seating.seats, groups), [](int times) { return times != 1; });
    seen["teams"] += layout.team > 1;
    seen["chunks"] += layout.chunks > 1;
    seen["strips"] += layout.strip > 1;
  }
  for (const auto& [what, count] : wrong) {
    if (count > 0) FAIL_CHECK(what << " is wrong " << count << " times");
  }
  for (const char* kind : {"teams", "chunks", "strips"}) CHECK(seen[kind] > 20);
}

}  // namespace
}  // namespace clserve
