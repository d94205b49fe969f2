#pragma once

#include <array>
#include <atomic>
#include <string_view>

#include "server/http/listener.hpp"
#include "system/clock.hpp"

namespace clserve::http {

// One client's socket. Waiting for the client uses up its patience and moving a body's bytes restores
// it, so a large body may take as long as it needs, but a trickle cannot hold a thread for ever.
class Connection {
 public:
  enum class Cut { None, TooSlow, TooMuch, Interrupted };

  Connection(Listener::Client client, Seconds patience)
      : client_(std::move(client)), full_patience_(patience) {}

  // Waits for a request's first byte. False if none comes.
  bool await_request();
  // The head has been read.
  void begin_body();

  // Reads at most `bytes` more until the next call.
  void allow(std::uint64_t bytes) { allowed_ = bytes; }
  // 0 at the end of the input, or where cut() says why it stopped.
  std::size_t read(char* into, std::size_t most);
  // Without its LF. False if the input ends, or is cut, before that.
  bool read_line(std::string& line);
  bool write(std::string_view bytes);

  // Closing with input unread would reset the connection, and the client would lose the response.
  void linger();

  Cut cut() const { return interrupted_ ? Cut::Interrupted : cut_; }
  const std::string& peer() const { return client_.address; }
  int descriptor() const { return client_.socket.get(); }

  // These may be called from any thread.
  // Time::max() while a request is being served.
  Time idle_since() const { return idle_since_; }
  void interrupt_reading();
  void interrupt();

 private:
  bool may_read();
  // False if the buffer is empty, and nothing more comes.
  bool fill_buffer();
  std::size_t receive(char* into, std::size_t most);
  bool wait_for(short event);
  void reward(std::size_t bytes);

  Listener::Client client_;
  const Seconds full_patience_;
  Seconds patience_ = full_patience_;
  std::atomic<Time> idle_since_ = Clock::now();
  std::atomic<bool> interrupted_ = false;
  Cut cut_ = Cut::None;
  std::uint64_t allowed_ = 0;
  std::array<char, 16384> buffer_;
  std::string_view buffered_;
};

}  // namespace clserve::http
