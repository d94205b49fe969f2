#include "jobs/supervision/starter.hpp"

#include "jobs/supervision/allow_list.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

StartFailure current_start_failure() {
  try {
    throw;
  } catch (const WorkerLost& lost) {
    StartFailure failure(str::format("while starting, its worker {}.", lost.what()));
    failure.worth_retrying = lost.cause != WorkerLost::Cause::Silent;
    return failure;
  } catch (const Problem& problem) {
    const std::string_view log = str::trim(problem.build_log).substr(0, 500);
    StartFailure failure(log.empty() ? problem.detail
                                     : str::format("its compiler refused a test kernel: {}", log));
    for (const Layer layer : all_layers) {
      if (problem.field == name_of(layer)) failure.missing = layer;
    }
    return failure;
  } catch (const std::exception& error) {
    return StartFailure(error.what());
  }
}

}  // namespace

Starter::Starter(Driver driver, std::uint32_t index, std::string cache_dir, Seconds patience,
                 std::optional<Guest> guest)
    : driver_(std::move(driver)),
      index_(index),
      cache_dir_(std::move(cache_dir)),
      patience_(patience),
      guest_(std::move(guest)),
      settled_(foreseen_sandbox()) {}

std::optional<Sandbox> Starter::foreseen_sandbox() const {
  if (!guest_ || guest_->why_no_sandbox.empty()) return std::nullopt;
  return Sandbox::none(guest_->why_no_sandbox);
}

Starter::Started Starter::start(const std::function<bool()>& give_up) {
  const Watch watch{patience_, give_up};
  Started started = guest_ && !settled_ ? settle_sandbox(watch) : attempt(settled_, watch);
  settled_ = started.sandbox;
  return started;
}

Starter::Started Starter::attempt(std::optional<Sandbox> sandbox, const Watch& watch) const {
  try {
    const std::vector<Layer> layers = sandbox ? sandbox->layers() : std::vector<Layer>();
    auto worker = std::make_shared<WorkerProcess>(driver_, cache_dir_, !layers.empty());
    const std::string& scratch = worker->scratch().path();
    protocol::Start start{driver_.library, index_, guest_ ? "" : cache_dir_, is_guest()};
    if (guest_ && !cache_dir_.empty() && !scratch.empty()) {
      worker->guest_cache.emplace(cache_dir_, scratch, guest_->device, layers);
      start.cache_dir = scratch;
    }
    if (guest_ && !layers.empty()) {
      start.confinement = {layers, allow_list(driver_, scratch, guest_->options),
                           scratch.empty() ? "" : scratch + Scratch::home};
    }
    auto started =
        worker->expect<protocol::Started>(worker->ask(WorkerProcess::Socket::Control, start, watch));
    if (worker->guest_cache) worker->guest_cache->keep_startup_programs();
    return {std::move(worker), std::move(started.stages), std::move(sandbox)};
  } catch (...) {
    throw current_start_failure();
  }
}

Starter::Started Starter::settle_sandbox(const Watch& watch) const {
  Sandbox sandbox;
  for (;;) {
    try {
      return attempt(sandbox, watch);
    } catch (const StartFailure& failure) {
      if (sandbox.is_empty()) throw;
      if (!failure.missing) break;
      sandbox.left_out.push_back({*failure.missing, failure.what()});
    }
  }

  // If it fails with no layer too, none is to blame. Otherwise they are put back one by one.
  Sandbox works = Sandbox::none("");
  attempt(works, watch);
  for (const Layer layer : sandbox.layers()) {
    Sandbox trial = works;
    std::erase_if(trial.left_out, [&](const Sandbox::LeftOut& out) { return out.layer == layer; });
    try {
      attempt(trial, watch);
      works = std::move(trial);
    } catch (const StartFailure& failure) {
      sandbox.left_out.push_back({layer, (failure.missing ? "" : "The driver does not work under it: ") +
                                             std::string(failure.what())});
    }
  }
  return attempt(sandbox, watch);
}

}  // namespace clserve
