// The target `cache`: a program's file and a tuning file, with their checksums made right.
#include <algorithm>

#include "checks.hpp"
#include "measure/timed_op.hpp"
#include "model/programs/program_file.hpp"
#include "pretend_device.hpp"
#include "protocol/wire.hpp"
#include "targets.hpp"

namespace clserve::fuzz {
namespace {

void check_program_file(std::string_view content) {
  const std::string identity = "i";
  expect(!decode_program_file(identity, content), "a file without its checksum is not read");
  // An id is the same digest as a file's checksum.
  const std::string file = "clserve program 1\n" + program_id(content) + std::string(content);
  const std::optional<StoredProgram> program = decode_program_file(identity, file);
  if (!program) return;
  expect(encode_program_file(identity, *program) == file, "only what could have been written is read");
  // If the daemon threw this out, the program would fail for as long as its file is kept.
  protocol::decode_answer(protocol::encode(protocol::Answer{protocol::Built{program->info}}).bytes);
}

void plan_with(const Tiling& tiling, const TimedOp& op, DType dtype, const DeviceFacts& device) {
  CheckedBudget budget;
  PretendSession session(device, budget);
  const Generator values{.kind = Generator::Kind::Random, .n = 100'003};
  try {
    const std::vector<Operand> operands(op.arity(), bind_operand({"a", values}, dtype, budget));
    execute(TimedCall{&op, operands}, tiling, {.download = false}, session);
  } catch (const Problem& problem) {
    refusal_body(problem);
  }
}

void check_tuning_file(std::string_view entries) {
  const DeviceFacts device = pretend_facts(entries.size());
  std::string file = write_tuning_file(device, {});
  while (!entries.empty()) {
    const std::string_view entry = take_until(entries, '\n');
    file.append(entry).append(entry.ends_with(" check=") ? fingerprint(entry.substr(0, entry.size() - 7))
                                                         : "");
    file += '\n';
  }
  const Measurements read = read_tuning_file(device, file);
  expect(read_tuning_file(device, write_tuning_file(device, read)) == read, "a tuning file reads back");
  for (const auto& [key, winner] : read.winners) {
    const auto op = std::ranges::find(timed_ops(), key.first, &TimedOp::name);
    if (op != timed_ops().end() && is_usable(winner.tiling, key.second, device))
      plan_with(winner.tiling, **op, key.second, device);
  }
}

}  // namespace

void cache_target(std::string_view input) {
  check_program_file(input);
  check_tuning_file(input);
}

}  // namespace clserve::fuzz
