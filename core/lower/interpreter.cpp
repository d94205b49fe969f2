#include "lower/interpreter.hpp"

#include "graph/functions.hpp"
#include "model/element.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t stretch_length = 1024;
using Stretch = std::vector<std::uint64_t>;

// Walks a view in C order.
class ViewReader {
 public:
  ViewReader(const Pass::Load& load, const Shape& lengths)
      : load_(load), lengths_(lengths), indices_(lengths.size()), position_(load.view.offset) {
    if (const auto* sequence = std::get_if<Sequence>(&load.array.content))
      generated_ = elements_of(*sequence, load.array.dtype);
  }

  void read(Stretch& elements) {
    const char* data = generated_ ? nullptr : std::get<BlockPtr>(load_.array.content)->data();
    for (std::uint64_t& bits : elements) {
      bits = generated_ ? generated_(position_) : read_element(load_.array.dtype, data, position_);
      advance();
    }
  }

 private:
  void advance() {
    for (std::size_t axis = lengths_.size(); axis-- > 0;) {
      position_ += load_.view.strides[axis];
      if (++indices_[axis] < lengths_[axis]) return;
      position_ -= load_.view.strides[axis] * static_cast<std::int64_t>(std::exchange(indices_[axis], 0));
    }
  }

  const Pass::Load& load_;
  const Shape& lengths_;
  Shape indices_;
  std::int64_t position_;
  std::function<std::uint64_t(std::uint64_t)> generated_;
};

void compute_term(const Pass& pass, const Pass::Term& term, const std::vector<Stretch>& earlier,
                  Stretch& out) {
  const Stretch& x = earlier[term.inputs.front()];
  const Stretch& last = earlier[term.inputs.back()];
  const DType of = pass.terms[term.inputs.front()].dtype;
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (term.kind == Node::Kind::Apply)
      out[i] = apply_on_host(term.function->host, of, term.dtype, x[i], last[i]);
    if (term.kind == Node::Kind::Cast) out[i] = cast_on_host(of, term.dtype, x[i]);
    if (term.kind == Node::Kind::Select) out[i] = x[i] != 0 ? earlier[term.inputs[1]][i] : last[i];
  }
}

}  // namespace

void interpret(const Pass& pass, const std::function<void(std::span<const std::uint64_t>)>& take) {
  std::vector<ViewReader> readers;
  readers.reserve(pass.loads.size());
  for (const Pass::Load& load : pass.loads) readers.emplace_back(load, pass.lengths);
  std::vector<Stretch> values(pass.terms.size());
  for (std::uint64_t left = pass.count(); left > 0; left -= values.back().size()) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      const Pass::Term& term = pass.terms[index];
      values[index].resize(std::min(left, stretch_length), term.value);
      if (term.kind == Node::Kind::Load) readers[term.value].read(values[index]);
      if (!term.inputs.empty()) compute_term(pass, term, values, values[index]);
    }
    take(values.back());
  }
}

BlockPtr run_on_host(const Pass& pass, Budget& budget, const std::function<void()>& checkpoint) {
  const Array result = pass.result();
  const auto block = Block::create(budget, bytes_of(result.dtype, result.shape));
  block->prefault(0, block->size());
  std::unique_ptr<Accumulator> accumulator;
  if (std::optional<Reduction> reduction = pass.reduction) {
    reduction->exact = true;
    accumulator = reduction->reducer->start(*reduction, {});
  }
  const FloatFormat format(result.dtype);
  std::uint64_t written = 0;
  interpret(pass, [&](std::span<const std::uint64_t> elements) {
    checkpoint();
    if (accumulator) return accumulator->add_elements(elements);
    for (const std::uint64_t bits : elements) {
      const bool is_nan = is_float(result.dtype) && format.magnitude_of(bits) > format.infinity;
      write_element(result.dtype, block->data(), written++, is_nan ? format.nan : bits);
    }
  });
  if (accumulator) write_element(result.dtype, block->data(), 0, accumulator->finish());
  return block;
}

}  // namespace clserve
