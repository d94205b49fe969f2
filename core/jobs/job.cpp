#include "jobs/job.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <set>

namespace clserve {
namespace {

constexpr std::size_t most_warnings = 16;
constexpr std::size_t longest_kernel_name = 256;

std::atomic<std::uint64_t> last_job_number = 0;

// 80 random bits, so that an id does not come back after a restart.
std::string new_job_id() {
  static std::mutex mutex;
  static std::mt19937_64 random = [] {
    std::random_device entropy;
    std::seed_seq seed{entropy(), entropy(), entropy(), entropy()};
    return std::mt19937_64(seed);
  }();
  constexpr std::string_view letters = "0123456789abcdefghjkmnpqrstvwxyz";
  const std::lock_guard lock(mutex);
  std::string id(16, ' ');
  for (char& letter : id) letter = letters[random() % letters.size()];
  return id;
}

// A single number is the job's answer and costs nothing to keep.
bool is_evictable(const Output& output, Job::Eviction eviction) {
  return output.array.block && !output.array.shape.empty() &&
         (eviction == Job::Eviction::All || !output.store.empty());
}

// Not those that are stored, or on their way to a client. Equal expressions' outputs share a block.
std::set<const Block*> blocks_to_evict(const Outcome& outcome, Job::Eviction eviction) {
  std::map<const Block*, long> holders;
  std::set<const Block*> blocks;
  for (const Output& output : outcome.outputs) {
    const BlockPtr& block = output.array.block;
    if (!is_evictable(output, eviction) || ++holders[block.get()] < block.use_count()) continue;
    const bool lives_on_in_appended = block->shared() && block->backing().use_count() > 1;
    if (!lives_on_in_appended) blocks.insert(block.get());
  }
  return blocks;
}

// Rows that were appended since go with it.
std::uint64_t bytes_freed_with(const Block& block) {
  return block.shared() ? block.backing()->lease.amount() : block.size();
}

std::uint64_t log_bytes(const std::string& log, const std::vector<Diagnostic>& diagnostics) {
  std::uint64_t bytes = log.size();
  for (const Diagnostic& diagnostic : diagnostics) bytes += sizeof diagnostic + diagnostic.message.size();
  return bytes;
}

std::uint64_t sweep_bytes(const Report& report) {
  const auto* sweep = std::get_if<SweepReport>(&report);
  if (!sweep) return 0;
  std::uint64_t bytes = 0;
  for (const SweepReport::Candidate& candidate : sweep->candidates) bytes += candidate.bytes();
  return bytes;
}

// 0 for one so small that every remembered job may keep it.
std::uint64_t long_sweep_bytes(const Report& report) {
  const std::uint64_t bytes = sweep_bytes(report);
  return bytes > 32 * 1024 ? bytes : 0;
}

SweepReport only_best(const SweepReport& sweep) {
  return sweep.best ? SweepReport{{sweep.candidates.at(*sweep.best)}, 0} : SweepReport{};
}

std::uint64_t count_steps(const std::vector<StepProfile>& steps) {
  std::uint64_t count = steps.size();
  for (const StepProfile& step : steps) count += count_steps(step.steps);
  return count;
}

std::uint64_t kernels_bytes(const std::vector<KernelInfo>& kernels) {
  std::uint64_t bytes = 0;
  for (const KernelInfo& kernel : kernels)
    bytes += sizeof kernel + kernel.name.size() + kernel.parameter_count * sizeof(Parameter);
  return bytes;
}

}  // namespace

Job::Job(JobState state) : number_(++last_job_number), id_(new_job_id()), state_(std::move(state)) {
  state_.id = id_;
  state_.created = std::chrono::system_clock::now();
}

JobState Job::state(Seconds patience) const {
  std::unique_lock lock(mutex_);
  if (patience > Seconds::zero()) has_ended_.wait_until(lock, after(patience), [&] { return ended(); });
  return state_;
}

void Job::inspect(const std::function<void(const JobState&)>& look) const {
  const std::lock_guard lock(mutex_);
  look(state_);
}

void Job::update(const std::function<void(JobState&)>& change) {
  const std::lock_guard lock(mutex_);
  if (!ended_) change(state_);
}

void Job::move_to(std::uint32_t device, const std::string& name) {
  update([&](JobState& state) {
    state.device = device;
    state.device_name = name;
  });
}

void Job::record(Stage stage) {
  update([&](JobState& state) {
    // A device's clock drifts from the host's, and a damaged worker may say anything.
    const Time now = Clock::now();
    stage.start = std::clamp(stage.start, state.arrived, now);
    stage.duration = std::clamp(stage.duration, Clock::duration::zero(), now - stage.start);
    const auto same = std::ranges::find(state.stages, stage.name, &Stage::name);
    if (same == state.stages.end()) {
      state.stages.insert(std::ranges::upper_bound(state.stages, stage.start, {}, &Stage::start), stage);
    } else {
      same->duration = std::min(same->duration + stage.duration, now - same->start);
    }
  });
}

void Job::name_kernel(const std::string& name) {
  update([&](JobState& state) { state.kernel = name.substr(0, longest_kernel_name); });
}

void Job::warn(std::string sentence) {
  update([&](JobState& state) {
    if (state.warnings.size() < most_warnings && std::ranges::count(state.warnings, sentence) == 0)
      state.warnings.push_back(std::move(sentence));
  });
}

void Job::end(const std::function<void(JobState&)>& conclude) {
  const std::lock_guard lock(mutex_);
  if (!ended_) {
    conclude(state_);
    state_.total = Clock::now() - state_.arrived;
    ended_ = true;
    has_ended_.notify_all();
  }
}

void Job::fail(const Problem& problem, std::string printed, std::shared_ptr<const Outcome> findings) {
  end([&](JobState& state) {
    state.status = problem.code == Code::Cancelled ? JobStatus::Cancelled : JobStatus::Failed;
    state.error = problem;
    state.outcome = std::move(findings);
    state.writes.clear();
    state.printed_before_failing = std::move(printed);
  });
}

void Job::charge_text(Budget& budget) {
  std::unique_lock lock(mutex_);
  const std::uint64_t bytes = text_bytes();
  if (bytes == 0) return;
  lock.unlock();  // the budget may evict this very job's outputs
  try {
    Budget::Lease lease = budget.take(bytes);
    lock.lock();
    if (text_bytes() > 0) text_lease_ = std::move(lease);
  } catch (const Problem&) {
    evict(Eviction::All);
  }
}

std::optional<std::uint64_t> Job::freeable(Budget::Resource resource, Eviction eviction) const {
  if (!ended_) return 0;
  const bool in_bytes = resource == Budget::Resource::Bytes;
  const std::lock_guard lock(mutex_);
  std::optional<std::uint64_t> amount;
  if (const std::uint64_t text = eviction == Eviction::All ? text_bytes() : 0; text > 0)
    amount = in_bytes && text_lease_ ? text : 0;
  if (!state_.outcome) return amount;
  for (const Output& output : state_.outcome->outputs) {
    if (is_evictable(output, eviction)) amount = amount.value_or(0);
  }
  if (state_.outcome.use_count() > 1) return amount;  // a client is being answered from it
  for (const Block* block : blocks_to_evict(*state_.outcome, eviction))
    amount = amount.value_or(0) + (in_bytes ? bytes_freed_with(*block) : block->shared());
  return amount;
}

void Job::evict(Eviction eviction) {
  const std::lock_guard lock(mutex_);
  const auto release = [](auto&... members) {
    (std::remove_reference_t<decltype(members)>().swap(members), ...);
  };
  if (state_.outcome) {
    // First, or the copy would count as another holder.
    const std::set<const Block*> replaced = blocks_to_evict(*state_.outcome, Eviction::Replaced);
    auto rest = std::make_shared<Outcome>(*state_.outcome);
    for (Output& output : rest->outputs) {
      if (eviction == Eviction::All ? is_evictable(output, eviction)
                                    : replaced.contains(output.array.block.get()))
        output.array.block.reset();
    }
    if (eviction == Eviction::All) {
      if (long_sweep_bytes(rest->report) > 0) rest->report = only_best(std::get<SweepReport>(rest->report));
      release(rest->printed, rest->build_log, rest->diagnostics, rest->kernels);
    }
    state_.outcome = std::move(rest);
  }
  state_.evicted = true;
  if (eviction != Eviction::All) return;
  if (state_.error) release(state_.error->build_log, state_.error->diagnostics);
  release(state_.printed_before_failing);
  text_lease_.reset();
}

std::uint64_t Job::record_bytes() const {
  // An item of a list, with its shape, its block and what the allocator adds.
  constexpr std::uint64_t per_item = 320;
  const std::lock_guard lock(mutex_);
  std::uint64_t bytes = sizeof *this + sizeof(Outcome) + state_.stages.capacity() * sizeof(Stage);
  const auto add = [&](const std::string& text) { bytes += per_item + text.size(); };
  add(state_.device_name + state_.label + state_.kernel);
  for (const Expression& expression : state_.expressions)
    add(expression.name + expression.field + expression.text);
  for (const Input& input : state_.inputs) {
    add(input.name + (input.text ? input.text->column.value_or("") : ""));
    std::ranges::for_each(input.columns.names(), add);
  }
  std::ranges::for_each(state_.reads, add);
  std::ranges::for_each(state_.writes, add);
  std::ranges::for_each(state_.warnings, add);
  if (state_.error) add(state_.error->detail + state_.error->field);
  if (const auto& outcome = state_.outcome) {
    for (const Output& output : outcome->outputs) {
      add(output.name);
      std::ranges::for_each(output.array.columns.names(), add);
    }
    if (outcome->profile) bytes += per_item * count_steps(outcome->profile->steps);
    if (outcome->verification) bytes += per_item * outcome->verification->first_mismatches.size();
    if (const auto* tuned = std::get_if<TuneReport>(&outcome->report))
      bytes += per_item * tuned->kernels.size();
    if (const auto* timed = std::get_if<BenchmarkReport>(&outcome->report))
      bytes += per_item * timed->sizes.size();
    bytes += sweep_bytes(outcome->report) - long_sweep_bytes(outcome->report);
  }
  return bytes;
}

std::uint64_t Job::text_bytes() const {
  std::uint64_t bytes = state_.printed_before_failing.size();
  if (const auto& outcome = state_.outcome) {
    bytes += outcome->printed.size() + log_bytes(outcome->build_log, outcome->diagnostics) +
             long_sweep_bytes(outcome->report);
    if (outcome->kernels) bytes += kernels_bytes(*outcome->kernels);
  }
  if (state_.error) bytes += log_bytes(state_.error->build_log, state_.error->diagnostics);
  return bytes;
}

}  // namespace clserve
