// libFuzzer's entry points. `--target=NAME` chooses what is fuzzed; libFuzzer leaves such flags alone.
#include <cstdint>
#include <map>
#include <span>

#include "checks.hpp"
#include "system/log.hpp"
#include "targets.hpp"

namespace {
void (*chosen_target)(std::string_view) = nullptr;
}

// Recording every allocation's whole stack would take a tenth of the time. ASAN_OPTIONS can ask for it.
extern "C" const char* __asan_default_options() { return "malloc_context_size=2:quarantine_size_mb=32"; }

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  using namespace clserve::fuzz;
  const std::map<std::string_view, decltype(chosen_target)> targets{
      {"--target=head", head_target},     {"--target=npy", npy_target},
      {"--target=text", text_target},     {"--target=job", job_target},
      {"--target=log", log_target},       {"--target=cache", cache_target},
      {"--target=reply", reply_target},   {"--target=expression", expression_target},
      {"--target=folder", folder_target}, {"--target=function", function_target},
      {"--target=tokens", tokens_target}};
  for (const char* argument : std::span(*arguments, *count)) {
    if (targets.contains(argument)) chosen_target = targets.at(argument);
  }
  expect(chosen_target != nullptr, "--target names a target");
  clserve::log::set_level(clserve::log::Level::Off);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen_target({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
