#pragma once

#include <cstdint>
#include <string>

#include "system/descriptor.hpp"

namespace clserve::http {

// A listening TCP socket.
class Listener {
 public:
  struct Client {
    Descriptor socket;
    std::string address;
  };

  // Throws a Problem that says why the address cannot be had.
  Listener(const std::string& host, std::uint16_t port);

  // Waits for the next client. Its socket is empty on failure, and after close().
  Client accept() const;
  void close() const;

  int descriptor() const { return socket_.get(); }
  const std::string& port() const { return port_; }
  bool is_loopback() const;
  bool is_wildcard() const { return address_ == "0.0.0.0" || address_ == "::"; }

 private:
  Descriptor socket_;
  std::string address_;
  std::string port_;
};

}  // namespace clserve::http
