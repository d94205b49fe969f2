#pragma once

#include <atomic>

#include "server/http/server.hpp"

namespace clserve {

// Requests that wait for a job hold a connection each, and must leave some for a DELETE or a health check.
class Waiter {
 public:
  enum class In { Post, Poll };

  explicit Waiter(In in) : in_(in) {
    const std::size_t connections = http::Server::most_connections();
    const bool within_all = ++all_ <= connections - connections / 16;
    const bool within_polls = in_ != In::Poll || ++polls_ <= connections / 4;
    may_wait_ = within_all && within_polls;
  }
  Waiter(const Waiter&) = delete;
  ~Waiter() {
    --all_;
    if (in_ == In::Poll) --polls_;
  }

  bool may_wait() const { return may_wait_; }

 private:
  static inline std::atomic<std::size_t> all_ = 0;
  static inline std::atomic<std::size_t> polls_ = 0;
  In in_;
  bool may_wait_ = false;
};

}  // namespace clserve
