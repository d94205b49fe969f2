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

// What both kinds of loader have: parameters, and the formula's code around them.
class LoaderWriter {
 protected:
  LoaderWriter(const Pass& pass, const Shape& lengths, const DeviceFacts& device)
      : pass_(pass), lengths_(lengths), device_(device), formula_(code_of_formula(pass, device)) {}

  void add_parameter(std::string_view type, std::string name, Argument argument) {
    declarations_.push_back(str::format("{} {}", type, name));
    names_.push_back(std::move(name));
    arguments_.push_back(std::move(argument));
  }

  // Gives the type of its elements.
  std::string_view add_array(std::size_t k, const Placed& placed) {
    const std::string_view type = bits_type(pass_.loads[k].array.dtype);
    // Oclgrind 21.10 crashes where a function with a `restrict` parameter is inlined.
    const char* qualifier = device_.driver_version.starts_with("Oclgrind") ? "" : " restrict";
    add_parameter(str::format("global const {}*{}", type, qualifier), str::format("in{}", k), placed.buffer);
    return type;
  }

  // Indices wrap, so a negative stride needs no sign.
  void add_word(std::string name, std::uint64_t value) {
    add_parameter("uint", std::move(name), by_value(static_cast<std::uint32_t>(value)));
  }

  void add_view(std::size_t k, const View& view) {
    add_word(str::format("at{}", k), view.offset);
    for (std::size_t axis = 0; axis < lengths_.size(); ++axis)
      add_word(str::format("stride{}_{}", k, axis), view.strides[axis]);
  }

  // For DIVIDE_INDEX.
  void add_length(std::size_t axis) {
    const std::uint64_t length = lengths_[axis];
    const int shift = std::bit_width(length - 1);
    add_word(str::format("length{}", axis), length);
    add_word(str::format("magic{}", axis), (((std::uint64_t{1} << shift) - length) << 32) / length + 1);
    add_word(str::format("shift{}", axis), shift);
  }

  Loader finish(DType dtype, const std::string& code) {
    std::size_t numbers = 0;
    for (const Pass::Term& term : pass_.terms) {
      if (term.kind != Node::Kind::Constant) continue;
      add_parameter(size_of(term.dtype) == 8 ? "ulong" : "uint", str::format("number{}", numbers++),
                    wide_argument(term.value, term.dtype));
    }
    return {str::format("{}{}#define INPUTS {}\n#define FROM {}\n{}", formula_.functions,
                        dtype_context(dtype, device_), str::join(declarations_), str::join(names_), code),
            formula_.options, std::move(arguments_)};
  }

  const Pass& pass_;
  const Shape& lengths_;
  const DeviceFacts& device_;
  const FormulaCode formula_;

 private:
  std::vector<std::string> declarations_;
  std::vector<std::string> names_;
  std::vector<Argument> arguments_;
};

class FlatWriter : LoaderWriter {
 public:
  FlatWriter(const Pass& pass, const Shape& lengths, std::uint32_t lanes, const DeviceFacts& device)
      : LoaderWriter(pass, lengths, device), lanes_(lanes) {}

  Loader write(std::span<const Placed> places) {
    for (std::size_t k = 0; k < places.size(); ++k) add_load(k, places[k]);
    // No reducer or skeleton cares about a sign.
    const DType dtype = is_signed(pass_.dtype()) ? bits_dtype(pass_.dtype()) : pass_.dtype();
    return finish(dtype,
                  str::format("#define WORDS {}\n{}"
                              "Vector compute(INPUTS{}) {{\n{}  return t{};\n}}\n"
                              "Vector load(INPUTS, uint vector) {{ return compute(FROM{}); }}\n"
                              "Bits element(INPUTS, uint index) {{ return compute(FROM{}).s0; }}\n",
                              words_of(dtype, lanes_), fetching_, str::join(values_, ""), formula_.steps,
                              pass_.terms.size() - 1, str::join(vectors_, ""), str::join(elements_, "")));
  }

 private:
  void add_load(std::size_t k, const Placed& placed) {
    const std::string_view type = add_array(k, placed);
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
                                     words_of(pass_.loads[k].array.dtype, lanes_), k));
    }
    elements_.push_back(str::format(", (VECTOR({}))in{}[{}]", type, k, index));
  }

  template <class Lane>
  std::string each_lane(std::string_view type, Lane lane) const {
    std::vector<std::string> lanes(lanes_);
    for (std::uint32_t i = 0; i < lanes_; ++i) lanes[i] = lane(i);
    return str::format("(VECTOR({}))({})", type, str::join(lanes));
  }

  // A vector that lies within one row needs only its first lane's place.
  void add_strided(std::size_t k, std::string_view type, const View& view) {
    const std::size_t last = lengths_.size() - 1;
    for (std::size_t axis = 1; axis <= last && fetching_.empty(); ++axis) add_length(axis);
    add_view(k, view);
    std::string steps;
    for (std::size_t axis = last; axis > 0; --axis) {
      steps += str::format(
          "  outer = DIVIDE_INDEX(index, magic{1}, shift{1}), at += (index - outer * length{1}) * "
          "stride{0}_{1}, index = outer;\n",
          k, axis);
    }
    const std::string across_rows =
        last == 0 ? ""
                  : str::format(
                        "  if (first - DIVIDE_INDEX(first, magic{0}, shift{0}) * length{0} + LANES > "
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

  const std::uint32_t lanes_;
  std::string fetching_;
  // For each load: its parameter in `compute`, and what `load` and `element` pass for it.
  std::vector<std::string> values_;
  std::vector<std::string> vectors_;
  std::vector<std::string> elements_;
};

class SliceWriter : LoaderWriter {
 public:
  SliceWriter(const Pass& pass, const Shape& lengths, const DeviceFacts& device)
      : LoaderWriter(pass, lengths, device) {}

  Loader write(std::span<const Placed> places) {
    split("slice", 0, pass_.kept_axes);
    split("row", pass_.kept_axes, lengths_.size());
    std::string fetches;
    for (std::size_t k = 0; k < places.size(); ++k) {
      const std::string_view type = add_array(k, places[k]);
      add_view(k, places[k].view);
      fetches += str::format("DEFINE_FETCH(fetch{}, {})\n", k, type);
      steps_ += str::format("  const VECTOR({1}) x{0} = fetch{0}(in{0}, at{0}", k, type);
      for (std::size_t axis = 0; axis < lengths_.size(); ++axis)
        steps_ += str::format(" + i{1} * stride{0}_{1}", k, axis);
      steps_ += ");\n";
    }
    const std::size_t last = pass_.terms.size() - 1;
    return finish(
        pass_.dtype(),
        str::format("{}typedef struct {{\n  Vector x, y;\n}} Operands;\n"
                    "INLINE Operands load(INPUTS, Indices slice, Indices row) {{\n  Indices outer;\n{}{}"
                    "  const Operands operands = {{t{}, t{}}};\n  return operands;\n}}\n",
                    fetches, steps_, formula_.steps, last, pass_.factor.value_or(last)));
  }

 private:
  // Takes an index apart into one for each of these axes.
  void split(std::string_view index, std::size_t first, std::size_t end) {
    if (first == end) return;
    for (std::size_t axis = end - 1; axis > first; --axis) {
      add_length(axis);
      steps_ += str::format(
          "  outer = DIVIDE_INDEX({0}, (Indices)magic{1}, shift{1});\n"
          "  const Indices i{1} = {0} - outer * length{1};\n  {0} = outer;\n",
          index, axis);
    }
    steps_ += str::format("  const Indices i{} = {};\n", first, index);
  }

  std::string steps_;
};

}  // namespace

Loader write_loader(const Pass& pass, const Piece& piece, std::span<const Placed> places, std::uint32_t lanes,
                    const DeviceFacts& device) {
  return pass.is_flat() ? FlatWriter(pass, piece.lengths, lanes, device).write(places)
                        : SliceWriter(pass, piece.lengths, device).write(places);
}

}  // namespace clserve
