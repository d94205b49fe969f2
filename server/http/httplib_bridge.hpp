// All that we use of cpp-httplib beyond its public interface. cmake/httplib.cmake pins the version.
#pragma once

#include <httplib.h>

#include "server/http/connection.hpp"
#include "server/http/head.hpp"

namespace clserve::http {

static_assert(Head::most_bytes + 2 < CPPHTTPLIB_MAX_LINE_LENGTH, "past which it hangs up without a word");

// Gives the library a head of our making, and takes its response to the connection.
class ConnectionStream final : public httplib::Stream {
 public:
  ConnectionStream(std::string head, Connection& connection)
      : head_(std::move(head)), connection_(connection) {}

  ssize_t read(char* into, std::size_t most) override {
    const std::size_t copied = head_.copy(into, most, head_read_);
    head_read_ += copied;
    return static_cast<ssize_t>(copied);
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    return connection_.write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  socket_t socket() const override { return connection_.descriptor(); }

  // Connection does its own waiting.
  bool is_readable() const override { return false; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  time_t duration() const override { return 0; }

 private:
  const std::string head_;
  std::size_t head_read_ = 0;
  Connection& connection_;
};

// The library's server, made to answer one request at a time on a connection of ours.
class HttplibBridge : public httplib::Server {
 public:
  // It streams no response while it has no socket, and so thinks itself stopped.
  explicit HttplibBridge(const Listener& listener) { svr_sock_ = listener.descriptor(); }

  // Whether the response was sent. The library sees only the first line: it would refuse an Accept or a Range
  // that it cannot read, grant any Expect, percent-decode every value, and take "16zz" for a chunk's size.
  bool answer(const std::string& first_line, Connection& connection,
              const std::function<void(httplib::Request&)>& on_parsed) {
    ConnectionStream stream(first_line + "\r\nContent-Length: 0\r\n\r\n", connection);
    bool closed = false;
    return process_request(stream, {}, 0, {}, 0, false, closed, on_parsed);
  }
};

}  // namespace clserve::http
