// The target `head`: a request's first line and headers, read from a real socket.
#include <sys/socket.h>

#include <algorithm>

#include "checks.hpp"
#include "server/http/head.hpp"
#include "targets.hpp"

namespace clserve::fuzz {

void head_target(std::string_view input) {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
  http::Connection connection({Descriptor(ends[0]), "peer"}, Seconds(1));
  expect(::write(Descriptor(ends[1]).get(), input.data(), input.size()) == std::ssize(input), "all is sent");

  const http::Head head(connection);
  if (head.fault()) return void(refusal_body(*head.fault()));

  // Where the head ends decides where the next request begins.
  const std::size_t first = input.find(head.first_line() + "\r\n");
  std::string body(input.size(), '\0');
  connection.allow(input.size());
  body.resize(connection.read(body.data(), body.size()));
  expect_same(body, input.substr(input.find("\r\n\r\n", first) + 4),
              "the body starts after the first blank line");

  const std::string length = head.header("Content-Length");
  expect(std::ranges::all_of(length, [](unsigned char letter) { return std::isdigit(letter); }),
         "a length is digits");
  expect(head.content_length() == std::strtoull(length.c_str(), nullptr, 10), "a length is read whole");
  expect(!head.is_chunked() || head.content_length() == 0, "a body has one framing");
  for (const char* name : {"Host", "Origin", "Authorization", "Content-Type", "Connection"})
    expect(head.header(name).find_first_of("\r\n") == std::string::npos, "a value is one line");
}

}  // namespace clserve::fuzz
