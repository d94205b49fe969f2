#include "ops/built_in.hpp"

#include <cstring>

namespace clserve {

void HostCall::set_result(std::uint64_t bits) const { std::memcpy(result->data(), &bits, result->size()); }

std::span<const BuiltIn* const> built_ins() {
  static constexpr std::array table{&vector_add_op, &sum_op,    &mean_op,  &min_op,
                                    &max_op,        &argmin_op, &argmax_op};
  return table;
}

const BuiltIn* built_in_named(std::string_view name) {
  for (const BuiltIn* op : built_ins()) {
    if (op->name == name) return op;
  }
  return nullptr;
}

}  // namespace clserve
