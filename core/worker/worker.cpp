#include "worker/worker.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "opencl/error.hpp"
#include "protocol/channel.hpp"
#include "system/overloaded.hpp"
#include "worker/execution.hpp"
#include "worker/housekeeper.hpp"
#include "worker/process.hpp"
#include "worker/startup.hpp"

namespace clserve {
namespace {

using protocol::Answer;
using protocol::Channel;
using protocol::Question;

// The exception being handled, as an answer.
protocol::Failed current_failure() {
  Problem problem = current_problem();
  const bool spoiled =
      problem.code == Code::Crashed || problem.code == Code::OutOfBounds || problem.code == Code::Internal;
  return {std::move(problem), spoiled};
}

// Calls `answer(question)` for each question on a channel. A question outlives its answer, so that nobody
// waits while its blocks are unmapped.
template <class Answerer>
[[noreturn]] void serve(Channel& channel, Answerer answer) {
  try {
    while (true) {
      try {
        answer(channel.receive_question());
      } catch (const protocol::Broken&) {
        throw;
      } catch (const cl::QueueFailure& failure) {
        channel.send(protocol::Failed{failure, true});
      } catch (...) {
        channel.send(current_failure());
      }
    }
  } catch (const protocol::Broken&) {
    ::_exit(0);  // not exit(), which would run the driver's destructors under its threads
  }
}

[[noreturn]] void misplaced() {
  throw Problem(Code::Internal, "The worker was asked a question out of place.");
}

// A worker whose device has started. Each socket has a thread, so an answer never changes hands.
class DeviceWorker {
 public:
  explicit DeviceWorker(std::unique_ptr<Engine> engine) : engine_(std::move(engine)), housekeeper_(*engine_) {
    // Compilers need a full stack, and PoCL compiles on each of these.
    std::thread([this] {
      serve(runs_, [this](Question&& question) { answer_run(std::move(question)); });
    }).detach();
    std::thread([this] {
      serve(builds_, [this](const Question& question) { answer_build(question); });
    }).detach();
    std::thread([this] { housekeeper_.run(); }).detach();
  }

  void answer_control(Channel& control, const Question& question) {
    std::visit(Overloaded{
                   [&](const protocol::Cancel& cancel) { cancelled_ = cancel.serial; },
                   [&](const protocol::Yield& yield) { yielding_ = yield.serial; },
                   [&](const protocol::MakeRoom& room) {
                     const Housekeeper::Busy busy(housekeeper_);
                     control.send(protocol::RoomMade{engine_->memory.make_room(room.bytes)});
                   },
                   [&](const protocol::Forget& forget) {
                     const Housekeeper::Busy busy(housekeeper_);
                     engine_->memory.forget_copies(forget.blocks);
                   },
                   [&](const protocol::ListPrograms&) {
                     control.send(protocol::Programs{engine_->programs.list()});
                   },
                   [&](const protocol::ClearPrograms&) {
                     const Housekeeper::Busy busy(housekeeper_);
                     housekeeper_.abandon_saving();
                     engine_->programs.clear();
                     control.send(protocol::Done{});
                   },
                   [&](const protocol::Stop&) { stop(); },
                   [](const auto&) { misplaced(); },
               },
               question);
  }

 private:
  void answer_build(const Question& question) {
    const auto* build = std::get_if<protocol::Build>(&question);
    if (!build) misplaced();
    const Housekeeper::Busy busy(housekeeper_);
    builds_.send(obtain(*build));
  }

  Answer obtain(const protocol::Build& build) {
    const auto [executable, origin] = engine_->programs.obtain(build.program, build.from_source);
    return protocol::Built{executable->info(), origin};
  }

  Answer abandon() {
    engine_->held.reset();
    return protocol::Done{};
  }

  void answer_run(Question question) {
    const Housekeeper::Busy busy(housekeeper_);
    const Answer answer =
        std::visit(Overloaded{
                       [&](const protocol::Describe& asked) { return describe(asked.program); },
                       [&](const protocol::Run& asked) { return run(asked); },
                       [&](const protocol::Build& asked) { return obtain(asked); },
                       [&](const protocol::Abandon&) { return abandon(); },
                       [](const auto&) -> Answer { misplaced(); },
                   },
                   question);
    // The daemon copies a result that a guest still maps, before it stores it.
    if (engine_->is_guest) question = {};
    runs_.send(answer);
  }

  Answer describe(const Program& program) {
    const cl::ProgramCache::Shared executable = engine_->programs.find(program);
    if (!executable) return protocol::NotBuilt{0};
    return protocol::Built{executable->info(), ProgramOrigin::Memory};
  }

  Answer run(const protocol::Run& asked) {
    const Plan& plan = asked.plan;
    Executables executables = plan.makes_buffers() ? Executables() : engine_->held.value().executables;
    for (const Program& program : plan.programs) {
      cl::ProgramCache::Shared executable = engine_->programs.find(program);
      if (!executable) return protocol::NotBuilt{static_cast<std::uint32_t>(executables.size())};
      executables.push_back(std::move(executable));
    }
    if (!asked.may_compile && would_compile(*engine_, plan, executables)) return protocol::NotCompiled{};
    for (auto next = executables.begin(); next != executables.end() && plan.makes_buffers(); ++next) {
      if (plan.programs[next - executables.begin()].single_use) engine_->programs.drop(*next);
      const bool is_new_use = !asked.passes_done && std::find(executables.begin(), next, *next) == next;
      if (is_new_use) engine_->programs.count_run(*next);
    }

    const Time start = Clock::now();
    Time last_message = start;
    const auto pulse = [&](const protocol::Pulse& news, bool urgent) {
      if (cancelled_ == asked.serial) throw Problem(Code::Cancelled, "The job was cancelled.");
      if (!urgent && Clock::now() - last_message < protocol::pulse_interval) return;
      runs_.send(news);
      last_message = Clock::now();
    };
    const bool waited = housekeeper_.await_own_save([&] { pulse({0, asked.may_compile}, false); });
    const Stage wait = host_stage_since(Stage::Name::Queue, start);
    protocol::Ran ran =
        execute(*engine_, asked, executables, {std::cref(pulse), [&] { return yielding_ == asked.serial; }});
    if (waited) ran.report.stages.push_back(wait);
    return ran;
  }

  [[noreturn]] void stop() {
    const Housekeeper::Busy busy(housekeeper_);
    housekeeper_.finish_saving();
    ::_exit(0);
  }

  std::unique_ptr<Engine> engine_;
  Housekeeper housekeeper_;
  Channel runs_{Descriptor(protocol::run_socket)};
  Channel builds_{Descriptor(protocol::build_socket)};
  std::atomic<std::uint64_t> cancelled_ = UINT64_MAX;
  std::atomic<std::uint64_t> yielding_ = UINT64_MAX;
};

}  // namespace

void run_worker() {
  Channel control{Descriptor(protocol::control_socket)};
  std::optional<DeviceWorker> worker;
  serve(control, [&](const Question& question) {
    if (worker) return worker->answer_control(control, question);
    std::visit(Overloaded{
                   [&](const protocol::List& list) {
                     prepare_worker_process("clserve-worker", {});
                     control.send(list_devices(list));
                   },
                   [&](const protocol::Start& start) {
                     forbid_new_privileges();
                     prepare_worker_process(start.is_guest ? "clserve-guest" : "clserve-worker",
                                            start.confinement);
                     protocol::Started started;
                     worker.emplace(start_engine(start, started.stages));
                     control.send(started);
                   },
                   [](const protocol::Stop&) { ::_exit(0); },
                   [](const auto&) { misplaced(); },
               },
               question);
  });
}

}  // namespace clserve
