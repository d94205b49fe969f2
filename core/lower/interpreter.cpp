#include "lower/interpreter.hpp"

#include "graph/functions.hpp"
#include "model/numbers/element.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t stretch_length = 1024;
using Stretch = std::vector<std::uint64_t>;

// Walks a view in C order.
class ViewReader {
 public:
  ViewReader(const Pass::Load& load, const Shape& lengths)
      : load_(load), lengths_(lengths), indices_(lengths.size()), position_(load.view.offset) {
    const Operand& array = load.array;
    if (const auto* sequence = std::get_if<Sequence>(&array.content))
      generated_ = elements_of(*sequence, array.dtype);
    if (const auto* block = std::get_if<BlockPtr>(&array.content)) block_ = *block;
    if (const auto* resident = std::get_if<Resident>(&array.content))
      block_ = resident->download(0, bytes_of(array.dtype, array.shape));
    if (block_) stored_.emplace(*block_);
  }

  void read(Stretch& elements) {
    const DType dtype = load_.array.dtype;
    const std::uint64_t size = size_of(dtype);
    for (std::uint64_t& bits : elements) {
      bits = stored_ ? read_element(dtype, stored_->at(position_ * size, size), 0) : generated_(position_);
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
  BlockPtr block_;
  std::optional<BlockReader> stored_;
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

void map_on_host(const Pass& pass, char* results, const std::function<void()>& checkpoint) {
  const DType dtype = pass.dtype();
  const FloatFormat format(dtype);
  std::uint64_t written = 0;
  interpret(pass, [&](Accumulator::Elements elements, Accumulator::Elements) {
    checkpoint();
    for (const std::uint64_t bits : elements) {
      const bool is_nan = is_float(dtype) && format.magnitude_of(bits) > format.infinity;
      write_element(dtype, results, written++, is_nan ? format.nan : bits);
    }
  });
}

void reduce_on_host(const Pass& pass, Reduction reduction, char* results,
                    const std::function<void()>& checkpoint) {
  reduction.exact = true;
  const std::uint64_t slices = pass.slices();
  const std::uint64_t rows = pass.rows();
  std::unique_ptr<Accumulator> accumulator = reduction.reducer->start(reduction, {});
  if (reduction.results == 0) return;
  std::uint64_t slice = 0;
  std::uint64_t row = 0;
  const auto finish_slice = [&] {
    for (std::uint64_t which = 0; which < reduction.results; ++which) {
      checkpoint();
      write_element(reduction.result_dtype(), results, which * slices + slice, accumulator->finish(which));
    }
    if (++slice < slices) accumulator = reduction.reducer->start(reduction, {});
    row = 0;
  };
  interpret(pass, [&](Accumulator::Elements elements, Accumulator::Elements factors) {
    checkpoint();
    for (std::size_t done = 0, count = 0; done < elements.size(); done += count) {
      count = std::min<std::uint64_t>(elements.size() - done, rows - row);
      accumulator->add_elements(elements.subspan(done, count), factors.subspan(done, count));
      if ((row += count) == rows) finish_slice();
    }
  });
  while (slice < slices) finish_slice();  // they are empty
}

}  // namespace

void interpret(const Pass& pass,
               const std::function<void(Accumulator::Elements, Accumulator::Elements)>& take) {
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
    take(values.back(), values[pass.factor.value_or(values.size() - 1)]);
  }
}

BlockPtr run_on_host(const Pass& pass, Budget& budget, const std::function<void()>& checkpoint) {
  const Array result = pass.result();
  const auto block = Block::create(budget, bytes_of(result.dtype, result.shape));
  block->prefault(0, block->size());
  if (pass.reduction) {
    // A slice's ranks are kept, in a vector that grows.
    const bool selects = pass.reduction->reducer->method == Reducer::Method::Selection;
    const Budget::Lease room = budget.take(selects && block->size() > 0 ? 16 * pass.rows() : 0);
    reduce_on_host(pass, *pass.reduction, block->data(), checkpoint);
  } else {
    map_on_host(pass, block->data(), checkpoint);
  }
  return block;
}

}  // namespace clserve
