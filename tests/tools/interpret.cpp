// Works out `eval` jobs with the host's interpreter alone: one JSON job for each line in, one answer out.
// An answer is "ok DTYPE [SHAPE] HEX" for the first output, or the problem's code and detail.
#include <iostream>

#include "lower/interpreter.hpp"
#include "ops/requests/requests.hpp"
#include "server/decode/decoder.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string answer_to(const std::string& job) {
  Budget budget;
  JobDecoder decoder(budget, false, job.size());
  decoder.append(job);
  const Computation computation = computation_of_expressions(decoder.finish(), {.fp64 = true}, budget);
  const auto run = [&](const Pass& pass, const Purpose&) { return run_on_host(pass, budget); };
  const Array result = compute(computation, true, budget, run).front().array;
  std::string answer = str::format("ok {} {} ", name_of(result.dtype), to_string(result.shape));
  for (const unsigned char byte : result.block->bytes()) answer += str::format("{:02x}", byte);
  return answer;
}

}  // namespace
}  // namespace clserve

int main() {
  for (std::string job; std::getline(std::cin, job);) {
    try {
      std::cout << clserve::answer_to(job) << std::endl;
    } catch (const std::exception&) {
      const clserve::Problem problem = clserve::current_problem();
      std::cout << facts_of(problem.code).name << ' ' << problem.detail << std::endl;
    }
  }
}
