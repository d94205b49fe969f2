// replay PORT SAMPLES REQUEST_FILE BODY_FILE
// Sends one HTTP request again and again over one loopback connection, and fails unless every answer is a 200
// with that body. Prints microseconds, a sample to a line. Python's client costs more than a small job does.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "system/clock.hpp"
#include "system/descriptor.hpp"
#include "system/files.hpp"

namespace {

using namespace clserve;

Descriptor connect_to(int port) {
  Descriptor socket(checked(::socket(AF_INET, SOCK_STREAM, 0), "socket"));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  checked(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  const int on = 1;
  checked(::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  return socket;
}

std::string whole_file(const std::string& path) {
  if (auto content = read_file(path)) return *content;
  throw std::runtime_error("cannot read " + path);
}

void exchange(const Descriptor& socket, const std::string& request, const std::string& body) {
  checked(::send(socket.get(), request.data(), request.size(), 0), "send");
  std::string answer;
  std::size_t head = std::string::npos;
  while (head == std::string::npos || answer.size() < head + 4 + body.size()) {
    std::array<char, 16384> chunk;
    const ssize_t got = checked(::recv(socket.get(), chunk.data(), chunk.size(), 0), "recv");
    answer.append(chunk.data(), got);
    if (got == 0 || !answer.starts_with("HTTP/1.1 200")) throw std::runtime_error("refused: " + answer);
    head = answer.find("\r\n\r\n");
  }
  if (answer.compare(head + 4, std::string::npos, body) != 0) throw std::runtime_error("a wrong answer");
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const std::string request = whole_file(arguments.at(2));
  const std::string body = whole_file(arguments.at(3));
  const Descriptor socket = connect_to(std::stoi(arguments[0]));
  std::vector<double> samples(std::stoul(arguments[1]));
  for (double& sample : samples) {
    const Time start = Clock::now();
    exchange(socket, request, body);
    sample = microseconds(Clock::now() - start);
  }
  for (const double sample : samples) std::printf("%.2f\n", sample);
} catch (const std::exception& error) {
  std::fprintf(stderr, "replay: %s\n", error.what());
  return 1;
}
