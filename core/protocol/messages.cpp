#include "protocol/messages.hpp"

#include <algorithm>

namespace clserve::protocol {
namespace {

bool is_small_result(const Buffer& buffer) {
  return buffer.destination && !buffer.destination->block->shared();
}

}  // namespace

std::vector<std::string> collect_small_results(const Plan& plan) {
  std::vector<std::string> results;
  for (const Buffer& buffer : plan.buffers) {
    if (!is_small_result(buffer)) continue;
    results.emplace_back(buffer.destination->block->bytes().substr(buffer.destination->offset, buffer.bytes));
  }
  return results;
}

bool deliver_results(const Plan& plan, const Ran& ran) {
  auto result = ran.small_results.begin();
  for (const Buffer& buffer : plan.buffers) {
    if (!is_small_result(buffer)) continue;
    if (result == ran.small_results.end() || result->size() != buffer.bytes) return false;
    (result++)->copy(buffer.destination->block->data() + buffer.destination->offset, buffer.bytes);
  }
  return true;
}

}  // namespace clserve::protocol
