#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lower/pass.hpp"
#include "model/outcome.hpp"

namespace clserve {

// A graph, with the job's inputs and outputs.
struct Computation {
  struct Wanted {
    std::string name;
    Tensor tensor;
    std::string store;
    NodeId pass = 0;
    Columns columns;
  };

  void want(std::string name, const Tensor& tensor, std::string store) {
    outputs.push_back({std::move(name), tensor, std::move(store), graph.pass_for(tensor)});
  }

  Graph graph;
  std::vector<Wanted> outputs;
  std::vector<Input> inputs;
};

// What becomes of a pass's result.
struct Purpose {
  std::string output;       // its name, if it is one
  bool is_read = false;     // by the host or by a later pass
  bool is_lasting = false;  // by a later pass or job
  std::pair<double, double> progress;
};

// Gives the result's block, which need not exist unless it is read.
using PassRunner = std::function<BlockPtr(const Pass&, const Purpose&)>;

// Runs the passes that the outputs need, in order, but for those on single numbers, which the host works out.
// Without `keep`, an output that is an array and is not stored may get no block.
std::vector<Output> compute(const Computation& computation, bool keep, Budget& budget, const PassRunner& run);

// Whether every device gives the same bits.
bool is_reproducible(const Computation& computation);

}  // namespace clserve
