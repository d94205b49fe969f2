#include "lower/pieces.hpp"

#include <algorithm>
#include <bit>

#include "lower/buffers.hpp"
#include "lower/formula.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t largest_page = 65536;
constexpr std::uint64_t span_alignment = 4096;

std::uint64_t largest_buffer(const Pass& pass, const DeviceFacts& device) {
  // Half of the host's memory is for the arrays themselves.
  const std::uint64_t room = device.global_memory / (device.unified_memory ? 4 : 2);
  // A CPU's generated pieces come out of the host's memory.
  const std::uint64_t most = device.type == DeviceType::Cpu ? 1024 * mebibyte : 4096 * mebibyte;
  const std::uint64_t bytes =
      std::min({device.max_allocation, room / std::max<std::uint64_t>(pass.loads.size() + 1, 3), most});
  return std::max(bytes / largest_page * largest_page, largest_page);
}

// A mobile GPU may be reset if one launch takes half a second. A Mali-G610's piece takes a few milliseconds,
// which leaves room for one that is ten times slower, on work that is ten times dearer.
std::uint64_t most_in_time(const Pass& pass, std::uint64_t element_bytes, const DeviceFacts& device) {
  const std::uint64_t units = device.compute_units;
  const std::uint64_t cost = cost_of_formula(pass, device);
  if (device.type == DeviceType::Cpu || !device.unified_memory) return std::bit_floor((units << 32) / cost);
  return std::min(std::min<std::uint64_t>(units, 32) * 8 * mebibyte / element_bytes,
                  std::bit_floor((units << 28) / cost));
}

}  // namespace

Pieces::Pieces(const Pass& pass, const DeviceFacts& device)
    : lengths_(pass.lengths), buffer_limit_(largest_buffer(pass, device)) {
  std::uint64_t widest = pass.reduction ? 1 : size_of(pass.dtype());
  for (const Pass::Load& load : pass.loads) widest = std::max(widest, size_of(load.array.dtype));
  const std::uint64_t most =
      std::min({buffer_limit_ / widest, most_in_time(pass, widest, device), most_elements_per_launch});
  // A view that skips much, such as a column, needs smaller pieces. One that skips more is gathered on the
  // host.
  for (most_ = most; most_ > most / 256 && pass.count() > 0; most_ /= 2) {
    if (spans_fit(pass)) return;
  }
  most_ = most;
}

bool Pieces::spans_fit(const Pass& pass) const {
  const Piece first = starting_at(0).value();
  return std::ranges::all_of(pass.loads, [&](const Pass::Load& load) {
    Span span = span_of(load.view, first.lengths, load.array.dtype);
    const bool stays_aligned = first.count() == pass.count() || load.view == View{0, {1}};
    if (!stays_aligned) span.end += span_alignment / size_of(load.array.dtype);
    return span.fits(load.array.dtype, buffer_limit_);
  });
}

// The last axes are whole, one is cut, and those before it stand still.
std::optional<Piece> Pieces::starting_at(std::uint64_t first) const {
  if (first >= count_of(lengths_)) return std::nullopt;
  Piece piece{first, Shape(lengths_.size(), 1)};
  std::uint64_t inner = 1;
  for (std::size_t axis = lengths_.size(); axis-- > 0; inner *= lengths_[axis]) {
    piece.lengths[axis] = std::min(most_ / inner, lengths_[axis] - first / inner % lengths_[axis]);
    if (most_ / inner < lengths_[axis]) break;
  }
  return piece;
}

View view_of_piece(const View& view, const Shape& lengths, const Piece& piece) {
  View moved = view;
  std::uint64_t rest = piece.first;
  for (std::size_t axis = lengths.size(); axis-- > 0; rest /= lengths[axis])
    moved.offset += static_cast<std::int64_t>(rest % lengths[axis]) * view.strides[axis];
  return moved;
}

bool Span::fits(DType dtype, std::uint64_t bytes) const {
  return end - first <= std::min(bytes / size_of(dtype), most_elements_per_launch);
}

Span span_of(const View& view, const Shape& lengths, DType dtype) {
  std::int64_t lowest = view.offset;
  std::int64_t highest = view.offset;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis)
    (view.strides[axis] < 0 ? lowest : highest) +=
        view.strides[axis] * static_cast<std::int64_t>(lengths[axis] - 1);
  const std::uint64_t step = span_alignment / size_of(dtype);
  return {static_cast<std::uint64_t>(lowest) / step * step, static_cast<std::uint64_t>(highest) + 1};
}

}  // namespace clserve
