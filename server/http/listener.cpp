#include "server/http/listener.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <tuple>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve::http {
namespace {

constexpr int backlog = 4096;

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  std::pair<std::string, std::string> host_and_port() {
    std::array<char, 64> host{};
    std::array<char, 8> port{};
    ::getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV);
    return {host.data(), port.data()};
  }
};

void set_option(const Descriptor& socket, int level, int option, int value) {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

// Of a name's addresses only one is ever tried, or two daemons could share `localhost`.
const addrinfo& preferred(const addrinfo& first) {
  for (const addrinfo* entry = &first; entry; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return *entry;
  }
  return first;
}

Problem cannot_listen(const std::string& host, std::uint16_t port, int error) {
  const char* remedy = error == EADDRINUSE
                           ? "The port is in use: stop what uses it, or choose another --port."
                       : error == EACCES ? "Choose a --port above 1023."
                                         : "Set --host to an address of this machine, or to 0.0.0.0 for all.";
  return invalid("", str::format("Cannot listen on {} port {} ({}). {}", host, port,
                                 std::generic_category().message(error), remedy));
}

}  // namespace

Listener::Listener(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw invalid("", str::format("Cannot find the host {} ({}). Set --host to an address of this machine, "
                                  "without a port.",
                                  str::quote(host), ::gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, ::freeaddrinfo);
  const addrinfo& chosen = preferred(*addresses);

  socket_ = Descriptor(::socket(chosen.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket_) throw cannot_listen(host, port, errno);
  set_option(socket_, SOL_SOCKET, SO_REUSEADDR, 1);
  if (chosen.ai_family == AF_INET6) set_option(socket_, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (::bind(socket_.get(), chosen.ai_addr, chosen.ai_addrlen) != 0 ||
      ::listen(socket_.get(), backlog) != 0) {
    throw cannot_listen(host, port, errno);
  }

  SocketAddress bound;
  checked(::getsockname(socket_.get(), bound.get(), &bound.size), "getsockname");
  std::tie(address_, port_) = bound.host_and_port();
}

Listener::Client Listener::accept() const {
  SocketAddress peer;
  Descriptor socket(::accept4(socket_.get(), peer.get(), &peer.size, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) return {};
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return {std::move(socket), peer.host_and_port().first};
}

void Listener::close() const { ::shutdown(socket_.get(), SHUT_RDWR); }

bool Listener::is_loopback() const { return address_.starts_with("127.") || address_ == "::1"; }

}  // namespace clserve::http
