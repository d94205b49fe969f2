// Messages as bytes. Both ends are one binary on one machine, so numbers go as they lie in memory.
#pragma once

#include <stdexcept>

#include "protocol/messages.hpp"
#include "system/descriptor.hpp"

namespace clserve::protocol {

// The other end has gone, has stalled in mid-message, or has sent what is no message.
struct Broken : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Encoded {
  std::string bytes;
  std::vector<int> descriptors;  // of its shared blocks
  std::vector<bool> is_written;  // for each of them
};

Encoded encode(const Question& question);
Encoded encode(const Answer& answer);

// A user's kernel can damage what its worker says, so any bytes give a message or throw Broken.
Question decode_question(std::string_view bytes, std::span<Descriptor> descriptors);
Answer decode_answer(std::string_view bytes);

}  // namespace clserve::protocol
