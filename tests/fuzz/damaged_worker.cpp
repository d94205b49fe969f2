#include "damaged_worker.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "jobs/supervision/child.hpp"
#include "pretend_device.hpp"
#include "protocol/channel.hpp"

namespace clserve {
namespace fuzz {
namespace {

using protocol::Answer;

std::mutex workers_mutex;
DeviceFacts workers_device;
Damage workers_damage;

class DamagedWorker {
 public:
  explicit DamagedWorker(const std::map<int, Descriptor>& descriptors) {
    for (const int number : {protocol::control_socket, protocol::run_socket, protocol::build_socket}) {
      channels_.emplace_back(Descriptor(::dup(descriptors.at(number).get())));
    }
    thread_ = std::thread([this] { serve(); });
  }
  ~DamagedWorker() {
    die();
    thread_.join();
  }

  void die() {
    dead_ = true;
    for (const protocol::Channel& channel : channels_) ::shutdown(channel.descriptor(), SHUT_RDWR);
  }
  bool dead() const { return dead_; }

 private:
  void serve() try {
    for (;;) {
      std::array<pollfd, 3> waits{};
      for (std::size_t i = 0; i < waits.size(); ++i) waits[i] = {channels_[i].descriptor(), POLLIN};
      ::poll(waits.data(), waits.size(), -1);
      for (std::size_t i = 0; i < waits.size(); ++i) {
        if (waits[i].revents != 0) respond(channels_[i], channels_[i].receive_question());
      }
    }
  } catch (const protocol::Broken&) {
    die();
  }

  void respond(protocol::Channel& channel, const protocol::Question& question) {
    const std::lock_guard lock(workers_mutex);
    if (std::holds_alternative<protocol::Start>(question)) return channel.send(Answer{protocol::Started{}});
    if (std::holds_alternative<protocol::Stop>(question)) return die();
    try {
      send_damaged(channel, true_answer(question), workers_damage);
    } catch (const Problem& problem) {
      send_damaged(channel, protocol::Failed{problem}, workers_damage);
    }
  }

  Answer true_answer(const protocol::Question& question) {
    if (const auto* build = std::get_if<protocol::Build>(&question)) {
      has_built_ = true;
      return protocol::Built{pretend_build(build->program, workers_device)};
    }
    if (std::holds_alternative<protocol::ListPrograms>(question))
      return protocol::Programs{{{"id", {"kernel"}, "-DX"}}};
    if (std::holds_alternative<protocol::MakeRoom>(question)) return protocol::RoomMade{};
    if (!has_built_) return protocol::NotBuilt{};
    if (const auto* describe = std::get_if<protocol::Describe>(&question))
      return protocol::Built{pretend_build(describe->program, workers_device), ProgramOrigin::Memory};
    const auto& run = std::get<protocol::Run>(question);
    PlanReport report = pretend_run(run.plan, workers_device);
    report.pass_us.resize(report.pass_us.size() - run.passes_done.value_or(0));
    return protocol::Ran{std::move(report), protocol::collect_small_results(run.plan)};
  }

  void send_damaged(protocol::Channel& channel, Answer answer, Damage& damage) {
    const std::array<Answer, 9> others{protocol::Failed{{Code::Crashed, "It failed."}},
                                       protocol::Done{},
                                       protocol::Listed{},
                                       protocol::Started{},
                                       protocol::Built{},
                                       protocol::NotBuilt{},
                                       protocol::Ran{},
                                       protocol::NotCompiled{},
                                       protocol::RoomMade{}};
    for (;;) {
      switch (damage.choice() % 8) {
        case 0:
        case 1: return channel.send(answer);
        case 2: answer = others[damage.choice() % others.size()]; break;
        case 3: channel.send(Answer{pulse(damage)}); break;
        case 4: return send_spoiled_bytes(channel, protocol::encode(answer).bytes, damage);
        default: damage.spoil_member(answer);
      }
    }
  }

  static protocol::Pulse pulse(Damage& damage) {
    protocol::Pulse pulse;
    damage.overwrite(&pulse.progress, sizeof pulse.progress);
    return pulse;
  }

  void send_spoiled_bytes(const protocol::Channel& channel, const std::string& bytes, Damage& damage) {
    const std::string length = by_value(static_cast<std::uint32_t>(bytes.size())).bytes;
    std::string message = length + bytes;
    const std::size_t start = damage.choice() % message.size();
    damage.overwrite(&message[start], std::min<std::size_t>(damage.choice(), message.size() - start));
    ::send(channel.descriptor(), message.data(), message.size(), MSG_NOSIGNAL);
    // The daemon would wait for more, which is only slow.
    const bool seems_a_pulse = message[length.size()] == protocol::encode(Answer{protocol::Pulse{}}).bytes[0];
    if (seems_a_pulse || !message.starts_with(length)) ::shutdown(channel.descriptor(), SHUT_WR);
  }

  std::vector<protocol::Channel> channels_;
  bool has_built_ = false;
  std::atomic<bool> dead_ = false;
  std::thread thread_;
};

std::mutex children_mutex;
std::map<const Child*, DamagedWorker> children;

}  // namespace

void prepare_workers(const DeviceFacts& device, Damage damage) {
  const std::lock_guard lock(workers_mutex);
  workers_device = device;
  workers_damage = damage;
}

}  // namespace fuzz

Child::Child(const std::vector<std::string>& /*environment*/, const std::map<int, Descriptor>& descriptors) {
  const std::lock_guard lock(fuzz::children_mutex);
  fuzz::children.try_emplace(this, descriptors);
}

Child::~Child() {
  const std::lock_guard lock(fuzz::children_mutex);
  fuzz::children.erase(this);
}

void Child::kill() {
  const std::lock_guard lock(fuzz::children_mutex);
  fuzz::children.at(this).die();
}

std::optional<int> Child::wait(Seconds /*patience*/) {
  const std::lock_guard lock(fuzz::children_mutex);
  return fuzz::children.at(this).dead() ? std::optional(SIGSEGV) : std::nullopt;
}

std::string describe_exit(int /*wait_status*/) { return "has died"; }

}  // namespace clserve
