// The target `head`: a request's first line, headers and chunks, read from a real socket.
#include <sys/socket.h>

#include <algorithm>

#include "checks.hpp"
#include "server/http/body.hpp"
#include "targets.hpp"

namespace clserve::fuzz {
namespace {

// Whatever is taken for chunks must give the same bytes to a reader that checks nothing.
void check_chunks(http::Connection& connection, const http::Head& head, std::string_view chunks) {
  std::string body;
  try {
    http::read_body(connection, head, [&](std::string_view bytes) { body += bytes; });
  } catch (const Problem& problem) {
    return void(refusal_body(problem));
  }
  std::string expected;
  while (const std::size_t size = std::stoull(std::string(chunks), nullptr, 16)) {
    chunks.remove_prefix(chunks.find("\r\n") + 2);
    expected += chunks.substr(0, size);
    chunks.remove_prefix(size + 2);
  }
  expect_same(body, expected, "a body is its chunks");
}

}  // namespace

void head_target(std::string_view input) {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
  http::Connection connection({Descriptor(ends[0]), "peer"}, Seconds(1));
  expect(::write(Descriptor(ends[1]).get(), input.data(), input.size()) == std::ssize(input), "all is sent");

  const http::Head head(connection);
  if (head.fault()) return void(refusal_body(*head.fault()));

  // Where the head ends decides where the next request begins.
  const std::size_t first = input.find(head.first_line() + "\r\n");
  const std::string_view rest = input.substr(input.find("\r\n\r\n", first) + 4);
  if (head.is_chunked()) {
    check_chunks(connection, head, rest);
  } else {
    std::string body(input.size(), '\0');
    connection.allow(input.size());
    body.resize(connection.read(body.data(), body.size()));
    expect_same(body, rest, "the body starts after the first blank line");
  }

  const std::string length = head.header("Content-Length");
  expect(std::ranges::all_of(length, [](unsigned char letter) { return std::isdigit(letter); }),
         "a length is digits");
  expect(head.content_length() == std::strtoull(length.c_str(), nullptr, 10), "a length is read whole");
  expect(!head.is_chunked() || head.content_length() == 0, "a body has one framing");
  for (const char* name : {"Host", "Origin", "Authorization", "Content-Type", "Connection"})
    expect(head.header(name).find_first_of("\r\n") == std::string::npos, "a value is one line");
}

}  // namespace clserve::fuzz
