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
constexpr std::uint64_t most_gathered_bytes = 16 * mebibyte;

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
std::uint64_t most_in_time(const Pass& pass, std::uint64_t element_bytes, std::uint64_t reducing_cost,
                           const DeviceFacts& device) {
  const std::uint64_t units = device.compute_units;
  const std::uint64_t cost = cost_of_formula(pass, device) + reducing_cost;
  if (device.type == DeviceType::Cpu || !device.unified_memory) return std::bit_floor((units << 32) / cost);
  return std::min(std::min<std::uint64_t>(units, 32) * 8 * mebibyte / element_bytes,
                  std::bit_floor((units << 28) / cost));
}

// Up to `most` elements from `first` on. The last axes are whole, one is cut, and those before it stand
// still.
Shape box_at(const Shape& lengths, std::uint64_t first, std::uint64_t most) {
  Shape box(lengths.size(), 1);
  std::uint64_t inner = 1;
  for (std::size_t axis = lengths.size(); axis-- > 0; inner *= lengths[axis]) {
    box[axis] = std::min(most / inner, lengths[axis] - first / inner % lengths[axis]);
    if (most / inner < lengths[axis]) break;
  }
  return box;
}

}  // namespace

Pieces::Pieces(const Pass& pass, const DeviceFacts& device, const PieceLimits& limits)
    : kept_(pass.lengths.begin(), pass.reduced_axes()),
      reduced_(pass.reduced_axes(), pass.lengths.end()),
      buffer_limit_(largest_buffer(pass, device)) {
  if (pass.count() == 0) return;
  std::uint64_t widest = pass.reduction ? 1 : size_of(pass.dtype());
  for (const Pass::Load& load : pass.loads) widest = std::max(widest, size_of(load.array.dtype));
  const std::uint64_t most = std::min(
      {buffer_limit_ / widest, most_in_time(pass, widest, limits.cost, device), most_elements_per_launch});
  // A view that skips much, such as a column, needs smaller pieces. One that skips more is gathered on the
  // host, a little at a time.
  for (std::uint64_t elements = most; elements > most / 256; elements /= 2) {
    allow(elements, pass, limits);
    if (spans_fit(pass)) return;
  }
  allow(std::min(most, most_gathered_bytes / widest / pass.loads.size()), pass, limits);
}

// Interleaved slices stay together if they may, so that a piece is one stretch of memory.
void Pieces::allow(std::uint64_t elements, const Pass& pass, const PieceLimits& limits) {
  const std::uint64_t interleaved = pass.interleaved_slices();
  const bool stay_together = interleaved <= std::min({elements, limits.slices, limits.unfinished_slices});
  most_rows_ = std::min(pass.rows(), stay_together ? elements / interleaved : elements);
  if (limits.unfinished_slices == 0) most_rows_ = pass.rows();
  most_slices_ = std::clamp<std::uint64_t>(elements / most_rows_, 1, limits.slices);
  if (most_rows_ < pass.rows()) most_slices_ = stay_together ? interleaved : 1;
  if (kept_.empty()) return;
  most_slices_ = std::min(most_slices_, buffer_limit_ / size_of(pass.result().dtype));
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

std::optional<Piece> Pieces::starting_at(std::uint64_t first) const {
  const std::uint64_t rows = count_of(reduced_);
  if (first >= count_of(kept_) * rows) return std::nullopt;
  Piece piece{first, box_at(kept_, first / rows, most_slices_)};
  piece.slices = piece.count();
  std::ranges::copy(box_at(reduced_, first % rows, most_rows_), std::back_inserter(piece.lengths));
  return piece;
}

std::optional<Piece> Pieces::after(const Piece& piece) const {
  return starting_at(ends_its_slices(piece) ? (first_slice(piece) + piece.slices) * count_of(reduced_)
                                            : piece.first + piece.rows());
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
