#include "lower/loader.hpp"

#include <bit>

#include "lower/formula.hpp"
#include "lower/sources.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string words_of(DType dtype, std::uint32_t lanes) {
  const std::uint64_t bytes = size_of(dtype) * lanes;
  return bytes == 2 ? "ushort" : bytes == 4 ? "uint" : str::format("uint{}", bytes / 4);
}

class LoaderWriter {
 public:
  LoaderWriter(const Shape& lengths, std::uint32_t lanes) : lengths_(lengths), lanes_(lanes) {}

  void add_load(DType dtype, const Placed& placed) {
    const std::size_t k = vectors_.size();
    const std::string_view type = bits_type(dtype);
    add_parameter(str::format("global const {}* restrict", type), str::format("in{}", k), placed.buffer);
    values_.push_back(str::format(", VECTOR({}) x{}", type, k));
    std::string index = "index";
    if (!is_contiguous(placed.view, lengths_)) {
      add_strided(k, type, placed.view);
      vectors_.push_back(str::format(", fetch{}(FROM, vector * LANES)", k));
      index = str::format("place{}(FROM, index)", k);
    } else if (placed.view.offset != 0) {
      add_word(str::format("at{}", k), placed.view.offset);
      vectors_.push_back(str::format(", VECTOR(vload)(vector, in{0} + at{0})", k));
      index = str::format("at{} + index", k);
    } else {
      vectors_.push_back(str::format(", AS_VECTOR({}, READ((global const {}*)in{} + vector))", type,
                                     words_of(dtype, lanes_), k));
    }
    elements_.push_back(str::format(", (VECTOR({}))in{}[{}]", type, k, index));
  }

  void add_number(DType dtype, std::uint64_t bits) {
    add_parameter(size_of(dtype) == 8 ? "ulong" : "uint", str::format("number{}", numbers_++),
                  wide_argument(bits, dtype));
  }

  Loader finish(const Pass& pass, const DeviceFacts& device) {
    const FormulaCode formula = code_of_formula(pass, device);
    // No reducer or skeleton cares about a sign.
    const DType dtype = is_signed(pass.dtype()) ? bits_dtype(pass.dtype()) : pass.dtype();
    return {
        str::format("{}{}#define WORDS {}\n#define INPUTS {}\n#define FROM {}\n{}"
                    "Vector compute(INPUTS{}) {{\n{}  return t{};\n}}\n"
                    "Vector load(INPUTS, uint vector) {{ return compute(FROM{}); }}\n"
                    "Bits element(INPUTS, uint index) {{ return compute(FROM{}).s0; }}\n",
                    formula.functions, dtype_context(dtype, device), words_of(dtype, lanes_),
                    str::join(declarations_), str::join(names_), fetching_, str::join(values_, ""),
                    formula.steps, pass.terms.size() - 1, str::join(vectors_, ""), str::join(elements_, "")),
        formula.options, std::move(arguments_)};
  }

 private:
  void add_parameter(std::string_view type, std::string name, Argument argument) {
    declarations_.push_back(str::format("{} {}", type, name));
    names_.push_back(std::move(name));
    arguments_.push_back(std::move(argument));
  }

  // Indices wrap, so a negative stride needs no sign.
  void add_word(std::string name, std::uint64_t value) {
    add_parameter("uint", std::move(name), by_value(static_cast<std::uint32_t>(value)));
  }

  void add_lengths() {
    if (std::exchange(has_lengths_, true)) return;
    for (std::size_t axis = 1; axis < lengths_.size(); ++axis) {
      const std::uint64_t length = lengths_[axis];
      const int shift = std::bit_width(length - 1);
      add_word(str::format("length{}", axis), length);
      add_word(str::format("magic{}", axis), (((std::uint64_t{1} << shift) - length) << 32) / length + 1);
      add_word(str::format("shift{}", axis), shift);
    }
  }

  template <class Lane>
  std::string each_lane(std::string_view type, Lane lane) const {
    std::vector<std::string> lanes(lanes_);
    for (std::uint32_t i = 0; i < lanes_; ++i) lanes[i] = lane(i);
    return str::format("(VECTOR({}))({})", type, str::join(lanes));
  }

  // A vector that lies within one row needs only its first lane's place.
  void add_strided(std::size_t k, std::string_view type, const View& view) {
    add_lengths();
    add_word(str::format("at{}", k), view.offset);
    const std::size_t last = lengths_.size() - 1;
    std::string steps;
    for (std::size_t axis = 0; axis <= last; ++axis)
      add_word(str::format("stride{}_{}", k, axis), view.strides[axis]);
    for (std::size_t axis = last; axis > 0; --axis) {
      steps += str::format(
          "  outer = divide_index(index, magic{1}, shift{1}), at += (index - outer * length{1}) * "
          "stride{0}_{1}, index = outer;\n",
          k, axis);
    }
    const std::string across_rows =
        last == 0 ? ""
                  : str::format(
                        "  if (first - divide_index(first, magic{0}, shift{0}) * length{0} + LANES > "
                        "length{0})\n    return {1};\n",
                        last, each_lane(type, [&](std::uint32_t i) {
                          return str::format("in{0}[place{0}(FROM, first + {1})]", k, i);
                        }));
    fetching_ += str::format(
        "uint place{0}(INPUTS, uint index) {{\n  uint at = at{0}, outer;\n{2}  return at + index * "
        "stride{0}_0;\n}}\n"
        "VECTOR({1}) fetch{0}(INPUTS, uint first) {{\n{3}"
        "  const uint at = place{0}(FROM, first), stride = stride{0}_{4};\n"
        "  if (stride == 0) return (VECTOR({1}))in{0}[at];\n"
        "  if (stride == 1) return VECTOR(vload)(0, in{0} + at);\n"
        "  return {5};\n}}\n",
        k, type, steps, across_rows, last,
        each_lane(type, [&](std::uint32_t i) { return str::format("in{}[at + {} * stride]", k, i); }));
  }

  const Shape& lengths_;
  const std::uint32_t lanes_;
  std::vector<std::string> declarations_;
  std::vector<std::string> names_;
  std::vector<Argument> arguments_;
  std::size_t numbers_ = 0;
  bool has_lengths_ = false;
  std::string fetching_;
  // For each load: its parameter in `compute`, and what `load` and `element` pass for it.
  std::vector<std::string> values_;
  std::vector<std::string> vectors_;
  std::vector<std::string> elements_;
};

}  // namespace

Loader write_loader(const Pass& pass, const Piece& piece, std::span<const Placed> places, std::uint32_t lanes,
                    const DeviceFacts& device) {
  LoaderWriter writer(piece.lengths, lanes);
  for (std::size_t i = 0; i < places.size(); ++i) writer.add_load(pass.loads[i].array.dtype, places[i]);
  for (const Pass::Term& term : pass.terms) {
    if (term.kind == Node::Kind::Constant) writer.add_number(term.dtype, term.value);
  }
  return writer.finish(pass, device);
}

}  // namespace clserve
