#include "server/http/server.hpp"

#include <algorithm>

#include "server/settings/machine.hpp"
#include "system/thread.hpp"

namespace clserve::http {
namespace {

constexpr std::chrono::milliseconds pause_when_full{50};
// A connection younger than this may well be about to send its request.
constexpr std::chrono::seconds least_idle_time{1};
// A connection's stack and buffers take up to a quarter of this, and no budget counts them.
constexpr std::uint64_t memory_per_connection = 2 << 20;

}  // namespace

std::size_t Server::most_connections() {
  static const std::size_t most = std::clamp<std::uint64_t>(usable_memory() / memory_per_connection, 64,
                                                            sizeof(void*) == 4 ? 1024 : 4096);
  return most;
}

Server::Server(const Listener& listener, Handler handler, std::uint64_t max_body, Seconds client_timeout,
               Provide provide)
    : listener_(listener),
      exchanger_(listener, std::move(handler), max_body),
      client_timeout_(client_timeout),
      provide_(std::move(provide)) {}

void Server::run() {
  for (;;) {
    Listener::Client client = listener_.accept();
    std::unique_lock lock(mutex_);
    while (!stopping_ && (connections_.size() >= most_connections() || !provide_(connections_.size() + 1)))
      make_room(lock);
    if (stopping_) return close_connections(lock);
    if (!client.socket) {  // most likely for want of descriptors
      make_room(lock);
      continue;
    }
    try {
      admit(std::move(client));
    } catch (const std::exception&) {  // for want of threads or memory
      make_room(lock);
    }
  }
}

void Server::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  listener_.close();
  changed_.notify_all();
}

void Server::admit(Listener::Client client) {
  std::list<Connection> admitted;
  admitted.emplace_back(std::move(client), client_timeout_);
  spawn_thread([this, connection = admitted.begin()] {
    exchanger_.serve(*connection);
    const std::lock_guard lock(mutex_);
    connections_.erase(connection);
    provide_(connections_.size());
    changed_.notify_all();
  });
  connections_.splice(connections_.end(), admitted);
}

void Server::make_room(std::unique_lock<std::mutex>& lock) {
  const auto idlest = std::ranges::min_element(connections_, {}, &Connection::idle_since);
  if (idlest != connections_.end() && idlest->idle_since() < Clock::now() - least_idle_time)
    idlest->interrupt();
  changed_.wait_for(lock, pause_when_full);
}

void Server::close_connections(std::unique_lock<std::mutex>& lock) {
  const auto all_ended = [this] { return connections_.empty(); };
  for (Connection& connection : connections_) connection.interrupt_reading();
  changed_.wait_for(lock, client_timeout_, all_ended);  // a job's answer may be gigabytes
  for (Connection& connection : connections_) connection.interrupt();
  changed_.wait(lock, all_ended);
}

}  // namespace clserve::http
