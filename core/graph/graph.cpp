#include "graph/graph.hpp"

#include <algorithm>
#include <set>

#include "formats/elements.hpp"
#include "graph/functions.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using Kind = Node::Kind;

constexpr std::size_t most_nodes = 100'000;
constexpr std::uint64_t most_elements = std::uint64_t{1} << 44;
// Of one kernel. Compilers take long over more, and OpenCL promises only 1,024 bytes of arguments.
constexpr std::size_t most_operations = 96;
constexpr std::size_t most_argument_bytes = 900;

std::string identity_of(const Node& node) {
  std::string key;
  const auto add = [&](const auto&... values) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer stands for its row of a table
    (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  add(node.kind, node.type.dtype, node.type.condition, node.function, node.view.offset, node.on_host,
      node.kept_axes, node.inputs.size(), node.parameters.size());
  const Reduction& reduction = node.reduction;
  add(reduction.reducer, reduction.exact, reduction.skips_nans, reduction.ddof, reduction.results);
  for (const NodeId input : node.inputs) add(input);
  for (const NodeId parameter : node.parameters) add(parameter);
  for (const std::int64_t stride : node.view.strides) add(stride);
  for (const std::uint64_t length : node.domain) add(length);
  return key;
}

std::uint64_t count_of_results(const Node& pass) {
  if (pass.kind == Kind::Map) return count_of(pass.domain);
  return count_of({pass.domain.begin(), pass.domain.begin() + static_cast<std::ptrdiff_t>(pass.kept_axes)}) *
         pass.reduction.results;
}

// A JSON list may have more dimensions than any other array, and so may what is made of it.
void check_size(const Shape& shape, const std::vector<Operand>& given) {
  const auto is_as_deep = [&](const Operand& array) { return array.shape.size() >= shape.size(); };
  Shape counted = shape;
  if (shape.size() > most_dimensions && std::ranges::any_of(given, is_as_deep)) std::erase(counted, 1);
  check_shape(counted, "the result");
  if (count_of(shape) <= most_elements) return;
  throw invalid("", str::format("This has the shape {}, but an expression may span at most 2^44 elements.",
                                to_string(shape)));
}

}  // namespace

// Equal constants stay apart, or a kernel would depend on its numbers' values.
NodeId Graph::add(Node node) {
  const auto id = static_cast<NodeId>(nodes_.size());
  if (node.kind != Kind::Constant && node.kind != Kind::Given) {
    if (const auto [entry, is_new] = known_.emplace(identity_of(node), id); !is_new) return entry->second;
  }
  if (id >= most_nodes) {
    throw invalid(
        "", str::format("Written out, the expressions have more than {} parts. Split them into several jobs.",
                        most_nodes));
  }
  nodes_.push_back(std::move(node));
  return id;
}

Tensor Graph::given(Operand array, bool condition) {
  const NodeId id = add({.kind = Kind::Given, .type = {array.dtype, condition}, .value = arrays_.size()});
  return load(id, arrays_.emplace_back(std::move(array)).shape);
}

Tensor Graph::load(NodeId array, Shape shape) {
  return {add({.kind = Kind::Load, .type = nodes_[array].type, .inputs = {array}, .view = plain_view(shape)}),
          std::move(shape)};
}

Tensor Graph::constant(Type type, std::uint64_t bits) { return {add({.type = type, .value = bits})}; }

Tensor Graph::apply(const Function& function, Type result, std::vector<Tensor> inputs) {
  const bool approximate = function.is_approximate() && is_float(result.dtype);
  if (approximate && result.dtype == DType::Float64 && !device_.fp64) {
    throw invalid("dtype",
                  str::format("{} has no fp64, so it cannot compute {} in float64. Cast what goes in, as in "
                              "{}; for float64 arrays, setting dtype to float32 does the same.",
                              device_.name, function.name, function.written_in_float32()));
  }
  const Tensor applied =
      fuse({.kind = Kind::Apply, .type = result, .function = &function}, std::move(inputs));
  return isolate_ && approximate ? in_memory(applied) : applied;
}

// float16 goes by way of float32, but for the one cast where that would round twice.
Tensor Graph::cast(const Tensor& x, Type to) {
  const DType from = type(x).dtype;
  if (type(x) == to) return x;
  const bool has_half = from == DType::Float16 || (to.dtype == DType::Float16 && from != DType::Float64);
  const bool is_direct = !has_half || from == DType::Float32 || to.dtype == DType::Float32;
  return fuse({.kind = Kind::Cast, .type = to}, {is_direct ? x : cast(x, {DType::Float32})});
}

Tensor Graph::select(const Tensor& condition, const Tensor& yes, const Tensor& no) {
  return fuse({.kind = Kind::Select, .type = type(yes)}, {condition, yes, no});
}

// Broadcasts the inputs to one shape. The largest become passes of their own until all fit one kernel.
std::vector<Tensor> Graph::for_one_kernel(std::vector<Tensor> inputs) {
  Shape shape;
  for (const Tensor& input : inputs) shape = common_shape(shape, input.shape);
  check_size(shape, arrays_);
  const auto is_on_host = [&](const Tensor& input) { return is_for_host(input); };
  const bool stays_on_host = std::ranges::all_of(inputs, is_on_host);
  for (Tensor& input : inputs) {
    if (!stays_on_host && is_on_host(input)) input = in_memory(input);  // once, and not for each element
  }
  // Inputs that share a load may no longer do so once they are broadcast.
  const auto broadcast_inputs = [&] {
    std::vector<Tensor> all = inputs;
    for (Tensor& input : all) {
      if (input.shape != shape) input = view(input, broadcast(input.shape, shape));
    }
    return all;
  };
  std::vector<Tensor> parts;
  while (!fits_one_kernel(parts = broadcast_inputs(), shape)) {
    Tensor& largest = *std::ranges::max_element(
        inputs, {}, [&](const Tensor& input) { return formula(input.node).size(); });
    largest = in_memory(largest);
  }
  return parts;
}

Tensor Graph::fuse(Node node, std::vector<Tensor> inputs) {
  const std::vector<Tensor> parts = for_one_kernel(std::move(inputs));
  for (const Tensor& part : parts) node.inputs.push_back(part.node);
  Tensor fused{add(std::move(node)), parts.front().shape};
  check_device_has_types(fused);
  return fused;
}

Tensor Graph::view(Tensor x, const Selection& selection) {
  check_size(selection.shape, arrays_);
  if (!fits_one_kernel({x}, selection.shape)) x = in_memory(x);
  return {with_views(x.node, [&](const View& old) { return selected(old, selection); }).value(),
          selection.shape};
}

Tensor Graph::reshape(const Tensor& x, const Shape& shape) {
  check_size(shape, arrays_);
  const auto change = [&](const View& old) { return reshaped(old, x.shape, shape); };
  const auto node = fits_one_kernel({x}, shape) ? with_views(x.node, change) : std::nullopt;
  return node ? Tensor{*node, shape} : load(pass_for(x), shape);
}

Tensor Graph::reduce(const Reduction& reduction, std::vector<Tensor> operands,
                     std::optional<std::size_t> axis, const std::vector<Tensor>& parameters) {
  const bool stays_condition = reduction.of_conditions && reduction.result_dtype() == reduction.dtype;
  Node node{
      .kind = Kind::Reduce, .type = {reduction.result_dtype(), stays_condition}, .reduction = reduction};
  for (Tensor& operand : for_one_kernel(std::move(operands))) {
    check_device_has_types({operand.node, {1}});
    if (axis) operand = view(operand, axis_last(operand.shape, *axis));
    node.inputs.push_back(operand.node);
    node.domain = operand.shape;
  }
  node.kept_axes = axis ? node.domain.size() - 1 : 0;
  const Shape shape{count_of_results(node)};
  check_size(shape, arrays_);
  if (shape[0] == 1 && reduction.has_whole_kernel())
    reduction.reducer->kernel(reduction, device_);  // refuses what the device cannot do
  for (const Tensor& parameter : parameters) {
    node.parameters.push_back(add({.kind = Kind::Map,
                                   .type = type(parameter),
                                   .inputs = {parameter.node},
                                   .domain = parameter.shape,
                                   .on_host = true}));
  }
  return load(add(std::move(node)), shape);
}

NodeId Graph::pass_for(const Tensor& x) {
  const Node& node = nodes_[x.node];
  if (node.kind == Kind::Load && node.view.offset == 0 && is_contiguous(node.view, x.shape)) {
    const Node& array = nodes_[node.inputs[0]];
    if (array.kind != Kind::Given && count_of_results(array) == count_of(x.shape)) return node.inputs[0];
  }
  check_device_has_types(x);
  return add({.kind = Kind::Map, .type = node.type, .inputs = {x.node}, .domain = x.shape});
}

Tensor Graph::in_memory(const Tensor& x) {
  const Kind kind = nodes_[x.node].kind;
  return kind == Kind::Load || kind == Kind::Constant ? x : load(pass_for(x), x.shape);
}

void Graph::require(const Tensor& condition, Problem problem) {
  requirements_.push_back({pass_for(condition), std::move(problem)});
}

void Graph::note_origin(const std::string& field, const Diagnostic& place) {
  origins_.try_emplace(nodes_.size(), field, place);
}

Problem Graph::with_origin(Problem problem, NodeId id) const {
  const auto origin = origins_.upper_bound(id);
  if (origin == origins_.end()) return problem;
  problem.field = origin->second.first;
  return at_place(std::move(problem), origin->second.second);
}

std::vector<NodeId> Graph::formula(NodeId root) const {
  const Node& top = nodes_[root];
  const bool is_pass = top.kind == Kind::Map || top.kind == Kind::Reduce;
  std::set<NodeId> found = is_pass ? std::set(top.inputs.begin(), top.inputs.end()) : std::set{root};
  for (auto id = found.rbegin(); id != found.rend(); ++id) {
    const Node& node = nodes_[*id];
    if (node.kind != Kind::Load) found.insert(node.inputs.begin(), node.inputs.end());
  }
  return {found.begin(), found.end()};
}

bool Graph::is_for_host(const Tensor& x) const {
  return x.shape.empty() && std::ranges::none_of(formula(x.node), [&](NodeId id) {
           return nodes_[id].kind == Kind::Load && nodes_[nodes_[id].inputs[0]].kind == Kind::Given;
         });
}

// Three bare loads always fit, which ends for_one_kernel's loop.
bool Graph::fits_one_kernel(const std::vector<Tensor>& parts, const Shape& shape) const {
  const std::size_t axes = std::ranges::count_if(shape, [](std::uint64_t length) { return length != 1; });
  std::set<NodeId> all;
  for (const Tensor& part : parts) std::ranges::copy(formula(part.node), std::inserter(all, all.end()));
  std::size_t bytes = 12 * axes;
  for (const NodeId id : all) {
    if (nodes_[id].kind == Kind::Load) bytes += 16 + 4 * axes;
    if (nodes_[id].kind == Kind::Constant) bytes += 12;
  }
  return all.size() <= most_operations && bytes <= most_argument_bytes;
}

void Graph::check_device_has_types(const Tensor& x) const {
  if (device_.int64 || is_for_host(x)) return;
  for (const NodeId id : formula(x.node)) {
    const DType dtype = nodes_[id].type.dtype;
    if (supports(device_, dtype)) continue;
    throw invalid(
        "dtype",
        str::format("{} has no 64-bit integers, so it cannot compute in {}. Set dtype to one of 32 "
                    "bits or fewer, such as {}; in an expression, also cast what would become {}.",
                    device_.name, name_of(dtype), is_float(dtype) ? "float32" : "int32", name_of(dtype)));
  }
}

std::optional<NodeId> Graph::with_views(NodeId root,
                                        const std::function<std::optional<View>(const View&)>& change) {
  std::map<NodeId, NodeId> changed;
  for (const NodeId id : formula(root)) {
    Node node = nodes_[id];
    if (node.kind == Kind::Load) {
      std::optional<View> view = change(node.view);
      if (!view) return std::nullopt;
      node.view = std::move(*view);
    } else {
      for (NodeId& input : node.inputs) input = changed.at(input);
    }
    changed[id] = node.kind == Kind::Constant ? id : add(std::move(node));
  }
  return changed.at(root);
}

}  // namespace clserve
