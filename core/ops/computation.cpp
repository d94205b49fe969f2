#include "ops/computation.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "graph/functions.hpp"
#include "lower/interpreter.hpp"

namespace clserve {
namespace {

// Each array that is needed, with the last pass that reads it; 0 if none does.
std::map<NodeId, NodeId> last_readers(const Computation& computation) {
  const Graph& graph = computation.graph;
  std::map<NodeId, NodeId> readers;
  for (const Computation::Wanted& output : computation.outputs) readers.emplace(output.pass, 0);
  for (const Graph::Requirement& requirement : graph.requirements()) readers.emplace(requirement.pass, 0);
  for (auto array = readers.rbegin(); array != readers.rend(); ++array) {
    const NodeId id = array->first;
    if (graph[id].kind == Node::Kind::Given) continue;
    const auto note = [&](NodeId read) { readers[read] = std::max(readers[read], id); };
    std::ranges::for_each(graph[id].parameters, note);
    for (const NodeId part : graph.formula(id)) {
      if (graph[part].kind == Node::Kind::Load) note(graph[part].inputs[0]);
    }
  }
  return readers;
}

bool runs_on_device(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  return node.kind == Node::Kind::Reduce ||
         (node.kind == Node::Kind::Map && !node.on_host && !graph.is_for_host({node.inputs[0], node.domain}));
}

class Scheduler {
 public:
  Scheduler(const Computation& computation, bool keep)
      : graph_(computation.graph),
        computation_(computation),
        keep_(keep),
        readers_(last_readers(computation)) {
    for (const auto& [id, reader] : readers_) device_passes_ += runs_on_device(graph_, id);
  }

  std::vector<Output> run_all(Budget& budget, const PassRunner& run) {
    for (const auto& [id, reader] : readers_) {
      if (graph_[id].kind != Node::Kind::Given) run_pass(id, budget, run);
    }
    std::vector<Output> outputs;
    for (const Computation::Wanted& wanted : computation_.outputs) {
      outputs.push_back({wanted.name,
                         {graph_[wanted.pass].type.dtype, wanted.tensor.shape,
                          is_returned(wanted) ? results_.at(wanted.pass).block : nullptr, wanted.columns},
                         wanted.store});
    }
    return outputs;
  }

 private:
  // Whether the output's elements must reach the host.
  bool is_returned(const Computation::Wanted& wanted) const {
    return keep_ || wanted.tensor.shape.empty() || !wanted.store.empty();
  }

  void run_pass(NodeId id, Budget& budget, const PassRunner& run) {
    std::set<NodeId> last_read;
    const Pass pass = pass_of(graph_, id, [&](NodeId array) {
      if (readers_.at(array) == id) last_read.insert(array);
      return operand_for(array, id);
    });
    Array result = pass.result();
    try {
      result.block = runs_on_device(graph_, id) ? run(pass, purpose_of(id)) : run_on_host(pass, budget);
    } catch (const Problem& problem) {
      throw is_of_values(problem) ? graph_.with_origin(problem, id) : problem;
    }
    for (const Graph::Requirement& requirement : graph_.requirements()) {
      if (requirement.pass == id && result.block->data()[0] == 0)
        throw graph_.with_origin(requirement.problem, id);
    }
    if (graph_[id].domain.empty() && !pass.reduction) result.shape = {};
    results_[id] = std::move(result);
    for (const NodeId array : last_read) {
      if (std::ranges::count(computation_.outputs, array, &Computation::Wanted::pass) == 0)
        results_.erase(array);
    }
  }

  Operand operand_for(NodeId array, NodeId reader) const {
    if (graph_[array].kind != Node::Kind::Given) {
      const Array& result = results_.at(array);
      return {"", result.dtype, result.shape, result.block, true};
    }
    Operand given = graph_.array(graph_[array]);
    given.lasting |= device_passes_ > 1 && (readers_.at(array) != reader || passes_run_ > 0);
    return given;
  }

  Purpose purpose_of(NodeId id) {
    const auto done = static_cast<double>(passes_run_++);
    Purpose purpose{.is_read = readers_.at(id) != 0,
                    .is_lasting = readers_.at(id) != 0,
                    .progress = {done / device_passes_, (done + 1) / device_passes_}};
    for (const Computation::Wanted& wanted : computation_.outputs) {
      if (wanted.pass != id) continue;
      purpose.output = wanted.name;
      purpose.is_read |= is_returned(wanted);
      purpose.is_lasting |= !wanted.store.empty();
    }
    return purpose;
  }

  const Graph& graph_;
  const Computation& computation_;
  const bool keep_;
  const std::map<NodeId, NodeId> readers_;
  std::map<NodeId, Array> results_;
  std::size_t device_passes_ = 0;
  std::size_t passes_run_ = 0;
};

}  // namespace

std::vector<Output> compute(const Computation& computation, bool keep, Budget& budget,
                            const PassRunner& run) {
  return Scheduler(computation, keep).run_all(budget, run);
}

bool is_reproducible(const Computation& computation) {
  const Graph& graph = computation.graph;
  const auto is_approximate = [&](NodeId id) {
    return Pass::is_approximate({.dtype = graph[id].type.dtype, .function = graph[id].function});
  };
  return std::ranges::all_of(last_readers(computation), [&](const auto& entry) {
    const Node& node = graph[entry.first];
    return node.kind == Node::Kind::Given ||
           (node.reduction.exact && std::ranges::none_of(graph.formula(entry.first), is_approximate));
  });
}

}  // namespace clserve
