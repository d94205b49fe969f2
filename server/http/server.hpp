#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "server/http/exchange.hpp"

namespace clserve::http {

// Gives each connection a thread of its own. At the limit, the longest idle one makes room.
class Server {
 public:
  // As many as the machine has memory and addresses for.
  static std::size_t most_connections();

  // Is told each new number of connections. False: there are no descriptors for so many.
  using Provide = std::function<bool(std::uint64_t)>;

  Server(const Listener& listener, Handler handler, std::uint64_t max_body, Seconds client_timeout,
         Provide provide);

  // Serves until stop(), and returns when every connection has ended.
  void run();
  // For any thread. Responses under way get a moment to finish.
  void stop();

 private:
  void admit(Listener::Client client);
  void make_room(std::unique_lock<std::mutex>& lock);
  void close_connections(std::unique_lock<std::mutex>& lock);

  const Listener& listener_;
  Exchanger exchanger_;
  const Seconds client_timeout_;
  const Provide provide_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Connection> connections_;
  bool stopping_ = false;
};

}  // namespace clserve::http
