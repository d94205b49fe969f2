#include "protocol/channel.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "system/lending.hpp"
#include "system/str.hpp"

namespace clserve::protocol {
namespace {

constexpr std::size_t most_descriptors = 253;  // SCM_MAX_FD
constexpr std::uint32_t most_bytes = 256 << 20;
constexpr std::size_t bytes_on_trust = 1 << 20;
constexpr Seconds longest_message{30};  // or a worker could hold the daemon for ever, a byte at a time

// A message is its length, which its descriptors come with, and then its bytes.
struct Envelope {
  explicit Envelope(std::span<iovec> parts) {
    header.msg_iov = parts.data();
    header.msg_iovlen = parts.size();
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  msghdr header{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(most_descriptors * sizeof(int))> control{};
};

template <class Call>
std::size_t transfer(Time deadline, Call call) {
  if (Clock::now() > deadline) throw Broken("a message stalled");
  const ssize_t moved = TEMP_FAILURE_RETRY(call());
  if (moved <= 0) throw Broken(moved == 0 ? "closed" : std::generic_category().message(errno));
  return moved;
}

void send_encoded(int socket, Encoded message, Time deadline) {
  if (message.descriptors.size() > most_descriptors || message.bytes.size() > most_bytes) {
    throw Problem(Code::TooLarge,
                  str::format("One launch can take at most {} arrays of more than {}. Join some.",
                              most_descriptors, str::byte_size(Block::largest_small)));
  }
  auto length = static_cast<std::uint32_t>(message.bytes.size());
  std::array<iovec, 2> parts{{{&length, sizeof length}, {message.bytes.data(), length}}};
  Envelope envelope(parts);
  const std::size_t descriptor_bytes = message.descriptors.size() * sizeof(int);
  if (descriptor_bytes > 0) {
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(descriptor_bytes);
    std::memcpy(CMSG_DATA(rights), message.descriptors.data(), descriptor_bytes);
  }
  envelope.header.msg_controllen = descriptor_bytes > 0 ? CMSG_SPACE(descriptor_bytes) : 0;

  const std::size_t sent =
      transfer(deadline, [&] { return ::sendmsg(socket, &envelope.header, MSG_NOSIGNAL); });
  if (sent < sizeof length) throw Broken("a message was cut short");
  std::string_view rest = std::string_view(message.bytes).substr(sent - sizeof length);
  while (!rest.empty()) {
    rest.remove_prefix(
        transfer(deadline, [&] { return ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL); }));
  }
}

struct Received {
  std::string bytes;
  std::vector<Descriptor> descriptors;
};

Received receive_encoded(int socket, Time deadline) {
  std::uint32_t length = 0;
  std::array<iovec, 1> parts{{{&length, sizeof length}}};
  Envelope envelope(parts);
  const std::size_t got =
      transfer(deadline, [&] { return ::recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC); });

  Received message;
  const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  for (std::size_t at = 0; rights && CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
    message.descriptors.emplace_back(number);
  }
  if (got != sizeof length || length > most_bytes) throw Broken("a damaged message");

  // The length may be wrong, so memory is taken only as the bytes come.
  std::string& bytes = message.bytes;
  for (std::size_t at = 0; at < length;) {
    bytes.resize(std::min<std::size_t>(length, at + bytes_on_trust));
    at +=
        transfer(deadline, [&] { return ::recv(socket, bytes.data() + at, bytes.size() - at, MSG_WAITALL); });
  }
  return message;
}

}  // namespace

void Channel::send(const Question& question, bool to_guest) {
  Encoded message = encode(question);
  std::vector<Descriptor> lent;
  for (std::size_t i = 0; to_guest && i < std::min(message.descriptors.size(), most_descriptors); ++i) {
    int& file = message.descriptors[i];
    lent.push_back(message.is_written[i] ? lend_for_writing(file) : lend_for_reading(file));
    if (lent.back()) file = lent.back().get();
  }
  send_encoded(socket_.get(), std::move(message), after(longest_message));
}

void Channel::send(const Answer& answer) { send_encoded(socket_.get(), encode(answer), Time::max()); }

Question Channel::receive_question() {
  Received message = receive_encoded(socket_.get(), Time::max());
  return decode_question(message.bytes, message.descriptors);
}

Answer Channel::receive_answer() {
  return decode_answer(receive_encoded(socket_.get(), after(longest_message)).bytes);
}

}  // namespace clserve::protocol
