#pragma once

#include "protocol/wire.hpp"

namespace clserve::protocol {

// One end of a socket between the daemon and a worker. Shared blocks cross it as descriptors: a source
// arrives mapped read-only, a destination writable. Every call blocks, and may throw Broken.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  // A guest cannot write to the blocks that it is to read.
  void send(const Question& question, bool to_guest = false);
  void send(const Answer& answer);
  // Throws out_of_memory if a destination cannot be mapped; the channel is still good.
  Question receive_question();
  Answer receive_answer();

  int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
};

}  // namespace clserve::protocol
