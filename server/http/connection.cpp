#include "server/http/connection.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cmath>

namespace clserve::http {
namespace {

constexpr double least_bytes_per_second = 1024;
constexpr Seconds longest_pause_in_lingering{2};

}  // namespace

bool Connection::await_request() {
  // A new connection is idle since it was accepted, however late its thread begins.
  idle_since_ = std::min(idle_since(), Clock::now());
  patience_ = full_patience_;
  const auto await_bytes = [this] {
    if (buffered_.empty() && wait_for(POLLIN)) fill_buffer();
  };
  await_bytes();
  if (buffered_ == "\r\n") {  // the tail of the last request, so the next one has not begun
    buffered_ = {};
    await_bytes();
  }
  patience_ = full_patience_;
  return !buffered_.empty();
}

void Connection::begin_body() {
  idle_since_ = Time::max();
  patience_ = full_patience_;
}

std::size_t Connection::read(char* into, std::size_t most) {
  if (!may_read()) return 0;
  most = static_cast<std::size_t>(std::min<std::uint64_t>(most, allowed_));

  std::size_t got = 0;
  if (buffered_.empty() && most >= buffer_.size()) {
    got = receive(into, most);
  } else if (fill_buffer()) {
    got = buffered_.copy(into, most);
    buffered_.remove_prefix(got);
  }
  allowed_ -= got;
  return got;
}

bool Connection::read_line(std::string& line) {
  line.clear();
  while (may_read() && fill_buffer()) {
    const std::string_view ready = buffered_.substr(0, std::min<std::uint64_t>(buffered_.size(), allowed_));
    const std::size_t end = ready.find('\n');
    const std::size_t taken = end == std::string_view::npos ? ready.size() : end + 1;
    line += ready.substr(0, end);
    buffered_.remove_prefix(taken);
    allowed_ -= taken;
    if (end != std::string_view::npos) return true;
  }
  return false;
}

bool Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
      reward(sent);
    } else if (errno != EAGAIN || !wait_for(POLLOUT)) {
      return false;
    }
  }
  return true;
}

void Connection::linger() {
  ::shutdown(descriptor(), SHUT_WR);
  idle_since_ = Clock::now();
  const Time deadline = after(full_patience_);
  do {
    patience_ = longest_pause_in_lingering;
  } while (receive(buffer_.data(), buffer_.size()) > 0 && Clock::now() < deadline);
}

void Connection::interrupt_reading() {
  interrupted_ = true;
  ::shutdown(descriptor(), SHUT_RD);
}

void Connection::interrupt() {
  interrupted_ = true;
  ::shutdown(descriptor(), SHUT_RDWR);
}

bool Connection::may_read() {
  if (allowed_ == 0) cut_ = Cut::TooMuch;
  return cut_ == Cut::None;
}

bool Connection::fill_buffer() {
  if (buffered_.empty()) buffered_ = {buffer_.data(), receive(buffer_.data(), buffer_.size())};
  return !buffered_.empty();
}

std::size_t Connection::receive(char* into, std::size_t most) {
  while (!interrupted_) {
    const ssize_t got = ::recv(descriptor(), into, most, 0);
    if (got >= 0) {
      reward(got);
      return got;
    }
    if (errno != EAGAIN || !wait_for(POLLIN)) break;
  }
  return 0;
}

bool Connection::wait_for(short event) {
  pollfd watched{descriptor(), event, 0};
  while (patience_.count() > 0) {
    const Time start = Clock::now();
    const int ready = ::poll(&watched, 1, static_cast<int>(std::ceil(patience_.count() * 1000)));
    patience_ -= Clock::now() - start;
    if (ready > 0) return true;
  }
  cut_ = Cut::TooSlow;
  return false;
}

void Connection::reward(std::size_t bytes) {
  if (idle_since() != Time::max()) return;
  patience_ =
      std::min(full_patience_, patience_ + Seconds(static_cast<double>(bytes) / least_bytes_per_second));
}

}  // namespace clserve::http
