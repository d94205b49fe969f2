// The names that a kernel job's formulas and expressions may use, and what those come to.
#pragma once

#include <functional>
#include <utility>

#include "graph/expression.hpp"
#include "model/requests/kernel_request.hpp"

namespace clserve::user_kernel {

using Role = ArgumentSpec::Role;

// Null if the job has none of that name.
const ArgumentSpec* find_argument(const ArgumentList& list, std::string_view name);
std::vector<std::string> argument_names(const ArgumentList& list);

// Every method throws invalid, and blames the formula.
class Formulas {
 public:
  using ArrayOf = std::function<Tensor(const ArgumentSpec&)>;
  // A bit for each open loop, from the outermost.
  using Loops = std::uint32_t;

  // A list is an array, unless it is among `by_value`.
  Formulas(const KernelRequest& request, const std::vector<Define>& defines,
           std::set<const ArgumentSpec*> by_value, Budget& budget);

  void set_local(Extent local);
  // Gives the loop's bit in Loops.
  Loops begin_loop(const std::string& index);
  void set_round(std::uint64_t round);
  void end_loop();
  void end_all_loops();
  // The loops whose indices were read since the last call.
  Loops take_loops_read() { return std::exchange(read_, 0) & ~local_bit; }

  Extent sizes(const Sizes& sizes, std::uint64_t least, std::size_t most_items);
  std::uint64_t bits(const Formula& formula, DType dtype);
  double real(const Formula& formula);
  // As the request gives it. That of an `out` or `scratch` is worked out once.
  Shape shape_of(const ArgumentSpec& argument);

  // False for a number, a vector, local memory, a sampler and null.
  bool is_buffer(const ArgumentSpec& argument);
  // Unlike a formula, an expression may read arrays and come to one. `array_of` supplies them.
  Value expression(const Formula& formula, Builder builder, const ArrayOf& array_of,
                   Tuples tuples = Tuples::BecomeArrays);
  const Syntax& syntax_of(const Formula& formula);

 private:
  static constexpr Loops local_bit = Loops{1} << Step::most_loop_depth;

  struct Meaning {
    Value number;  // or a tuple of them
    const ArgumentSpec* array = nullptr;
    Loops read = 0;
  };
  struct Index {
    std::string name;
    std::uint64_t round = 0;
  };

  std::optional<std::uint64_t> quick_size(const Formula& formula);
  Value numbers(const Formula& formula);
  Number number(const Formula& formula);
  const Meaning& meaning_of(const std::string& name);
  Meaning look_up(const std::string& name);
  Meaning meaning_of(const ArgumentSpec& argument);
  Problem unknown(const std::string& name) const;
  Loops innermost() const { return Loops{1} << (indices_.size() - 1); }
  void forget(Loops changed);

  const KernelRequest& request_;
  Budget& budget_;
  const std::set<const ArgumentSpec*> by_value_;
  std::map<std::string, std::string> defines_;
  std::vector<Index> indices_;
  Extent local_;
  Loops read_ = 0;
  std::map<const Formula*, Syntax> syntaxes_;
  std::map<std::string, Meaning> meanings_;
  std::map<const ArgumentSpec*, Shape> shapes_;
  std::vector<const Formula*> open_;  // being worked out
};

}  // namespace clserve::user_kernel
