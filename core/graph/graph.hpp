#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/type.hpp"
#include "graph/view.hpp"
#include "model/problem.hpp"
#include "operands/operand.hpp"
#include "reducers/reducer.hpp"

namespace clserve {

struct Function;
using NodeId = std::uint32_t;

// A node's inputs come before it.
struct Node {
  enum class Kind {
    // Arrays that exist in memory: one of the job's, and the results of passes.
    Given,
    Map,
    Reduce,
    // Formulas for one element, which fuse into the pass that uses them. Views have been pushed down to the
    // loads.
    Load,
    Constant,
    Apply,
    Cast,
    Select,  // by its first input
  };
  Kind kind = Kind::Constant;
  Type type;
  std::vector<NodeId> inputs;
  std::uint64_t value = 0;  // a Constant's bits; for Given, which array
  const Function* function = nullptr;
  View view;
  Shape domain;          // of a pass: the shape that its inputs are worked out in
  bool on_host = false;  // of a Map

  // Of a Reduce. The domain's first axes tell the slices apart, and the rest are reduced.
  Reduction reduction;
  std::size_t kept_axes = 0;
  std::vector<NodeId> parameters;  // Maps
};

// An array that an expression stands for.
struct Tensor {
  NodeId node = 0;
  Shape shape;
};

// What a job computes. These steps follow no rule of NumPy's but broadcasting; graph/call.hpp adds those.
// Each throws invalid for what the device cannot do, or what is past a limit.
class Graph {
 public:
  // With `isolate`, each approximate function ends a pass, so that it can be checked alone.
  explicit Graph(DeviceFacts device, bool isolate = false) : device_(std::move(device)), isolate_(isolate) {}

  Tensor given(Operand array, bool condition = false);
  Tensor constant(Type type, std::uint64_t bits);
  Tensor apply(const Function& function, Type result, std::vector<Tensor> inputs);
  Tensor cast(const Tensor& x, Type to);
  Tensor select(const Tensor& condition, const Tensor& yes, const Tensor& no);
  Tensor view(Tensor x, const Selection& selection);
  Tensor reshape(const Tensor& x, const Shape& shape);
  // Of one operand or two, along one axis or all. The result is a vector. The host works the parameters out.
  Tensor reduce(const Reduction& reduction, std::vector<Tensor> operands, std::optional<std::size_t> axis,
                const std::vector<Tensor>& parameters = {});
  // The pass whose result holds x's elements in order.
  NodeId pass_for(const Tensor& x);

  // What the data must meet: a condition on single numbers, and the problem if it is false.
  struct Requirement {
    NodeId pass = 0;
    Problem problem;
  };
  void require(const Tensor& condition, Problem problem);

  // Where the nodes since the last call were written, for a problem that only the data shows.
  void note_origin(const std::string& field, const Diagnostic& place);
  Problem with_origin(Problem problem, NodeId id) const;

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  std::size_t size() const { return nodes_.size(); }
  Type type(const Tensor& x) const { return nodes_[x.node].type; }
  const Operand& array(const Node& given) const { return arrays_[given.value]; }
  const std::vector<Requirement>& requirements() const { return requirements_; }

  // The nodes of a formula, or of a pass's formulas, in order.
  std::vector<NodeId> formula(NodeId root) const;
  // Whether it is a single number that is made of constants and passes' results, which the host works out.
  bool is_for_host(const Tensor& x) const;

 private:
  NodeId add(Node node);
  Tensor load(NodeId array, Shape shape);
  Tensor in_memory(const Tensor& x);
  std::vector<Tensor> for_one_kernel(std::vector<Tensor> inputs);
  Tensor fuse(Node node, std::vector<Tensor> inputs);
  bool fits_one_kernel(const std::vector<Tensor>& parts, const Shape& shape) const;
  void check_device_has_types(const Tensor& x) const;
  std::optional<NodeId> with_views(NodeId root,
                                   const std::function<std::optional<View>(const View&)>& change);

  DeviceFacts device_;
  bool isolate_;
  std::vector<Node> nodes_;
  std::unordered_map<std::string, NodeId> known_;  // so that what is written twice is computed once
  std::vector<Operand> arrays_;
  std::vector<Requirement> requirements_;
  std::map<std::size_t, std::pair<std::string, Diagnostic>> origins_;  // by the node that follows them
};

}  // namespace clserve
