#include "lower/pass.hpp"

#include <algorithm>
#include <map>

#include "graph/functions.hpp"
#include "model/numbers/element.hpp"

namespace clserve {
namespace {

// The elements of an array that a view reaches, each counted once.
std::uint64_t count_reached(const View& view, const Shape& shape) {
  std::uint64_t count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    count *= view.strides[axis] == 0 && shape[axis] > 0 ? 1 : shape[axis];
  return count;
}

// Whether a load gives the same element everywhere, and so can be a constant. An array of length 1 stays a
// load, so that it shares its program with longer ones.
bool is_uniform(const Operand& array, const View& view, const Shape& domain) {
  const std::uint64_t count = count_of(domain);
  return count > 0 &&
         (array.shape.empty() || domain.empty() || (count > 1 && count_reached(view, domain) == 1));
}

std::uint64_t element_at(const Operand& array, std::uint64_t index) {
  const std::uint64_t size = size_of(array.dtype);
  if (const auto* block = std::get_if<BlockPtr>(&array.content))
    return read_element(array.dtype, BlockReader(**block).at(index * size, size), 0);
  if (const auto* resident = std::get_if<Resident>(&array.content))
    return read_element(array.dtype, resident->download(index * size, size)->data(), 0);
  return elements_of(std::get<Sequence>(array.content), array.dtype)(index);
}

void merge_axes(Pass& pass, const Shape& domain, std::size_t kept_axes) {
  std::vector<std::vector<std::int64_t>> strides(pass.loads.size());
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    if (domain[axis] == 1) continue;
    bool merges = pass.lengths.size() > (axis < kept_axes ? 0 : pass.kept_axes);
    for (std::size_t i = 0; i < strides.size() && merges; ++i)
      merges =
          strides[i].back() == pass.loads[i].view.strides[axis] * static_cast<std::int64_t>(domain[axis]);
    if (!merges) pass.lengths.push_back(1);
    pass.lengths.back() *= domain[axis];
    if (axis < kept_axes) pass.kept_axes = pass.lengths.size();
    for (std::size_t i = 0; i < strides.size(); ++i) {
      strides[i].resize(pass.lengths.size());
      strides[i].back() = pass.loads[i].view.strides[axis];
    }
  }
  for (std::size_t i = 0; i < strides.size(); ++i)
    pass.loads[i].view.strides = pass.lengths.empty() ? std::vector<std::int64_t>{1} : strides[i];
  if (pass.lengths.empty()) pass.lengths = {1};
}

}  // namespace

Array Pass::result() const {
  if (!reduction) return {dtype(), {count()}};
  const std::uint64_t results = slices() * reduction->results;
  return {reduction->result_dtype(), results == 1 ? Shape{} : Shape{results}};
}

// The load that reads the most decides.
std::uint64_t Pass::interleaved_slices() const {
  if (loads.empty()) return 1;
  const auto reached = [&](const Load& load) { return count_reached(load.view, lengths); };
  const std::vector<std::int64_t>& strides = std::ranges::max_element(loads, {}, reached)->view.strides;
  std::uint64_t slices = 1;
  for (std::size_t axis = kept_axes; axis-- > 0 && std::abs(strides[axis]) < std::abs(strides.back());)
    slices *= lengths[axis];
  return slices;
}

Pass Pass::of_slice(std::uint64_t slice) const {
  Pass one = *this;
  std::fill_n(one.lengths.begin(), kept_axes, 1);
  for (Load& load : one.loads) load.view = starting_from(load.view, lengths, slice * rows());
  return one;
}

View starting_from(View view, const Shape& lengths, std::uint64_t index) {
  for (std::size_t axis = lengths.size(); axis-- > 0; index /= lengths[axis])
    view.offset += static_cast<std::int64_t>(index % lengths[axis]) * view.strides[axis];
  return view;
}

// What is only computed may be twice as wide as what is read or written.
DType Pass::lane_dtype() const {
  DType widest = dtype();
  for (const Term& term : terms) {
    const bool is_read = term.kind == Node::Kind::Load;
    if (size_of(term.dtype) <= (is_read ? 1 : 2) * size_of(widest)) continue;
    widest = is_read ? term.dtype : dtype_of(facts_of(term.dtype).kind, size_of(term.dtype) / 2);
  }
  return widest;
}

bool Pass::is_approximate(const Term& term) {
  return term.function && term.function->is_approximate() && is_float(term.dtype);
}

Pass pass_of(const Graph& graph, NodeId id, const std::function<Operand(NodeId)>& array_of) {
  const Node& whole = graph[id];
  Pass pass;
  if (whole.kind == Node::Kind::Reduce) pass.reduction = whole.reduction;
  std::map<NodeId, std::size_t> term_of;
  std::map<NodeId, std::uint64_t> unread;  // of each array, since views of one often overlap
  for (const NodeId part : graph.formula(id)) {
    const Node& node = graph[part];
    term_of[part] = pass.terms.size();
    Pass::Term& term =
        pass.terms.emplace_back(Pass::Term{node.kind, node.type.dtype, {}, node.value, node.function});
    if (node.kind != Node::Kind::Load) {
      for (const NodeId input : node.inputs) term.inputs.push_back(term_of.at(input));
      continue;
    }
    Operand array = array_of(node.inputs[0]);
    std::uint64_t& left = unread.try_emplace(node.inputs[0], array.count()).first->second;
    const std::uint64_t reached = std::min(left, count_reached(node.view, whole.domain));
    left -= reached;
    pass.bytes_read += reached * size_of(array.dtype);
    if (is_uniform(array, node.view, whole.domain)) {
      term = {Node::Kind::Constant, array.dtype, {}, element_at(array, node.view.offset)};
    } else {
      term.value = pass.loads.size();
      pass.loads.push_back({std::move(array), node.view, node.inputs[0]});
    }
  }
  if (whole.inputs.size() == 2) pass.factor = term_of.at(std::ranges::min(whole.inputs));
  for (const NodeId parameter : whole.parameters) {
    const Operand array = array_of(parameter);
    pass.reduction.value().parameters.push_back(
        {array.dtype, array.shape, std::get<BlockPtr>(array.content)});
  }
  merge_axes(pass, whole.domain, whole.kept_axes);
  return pass;
}

}  // namespace clserve
