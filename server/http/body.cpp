#include "server/http/body.hpp"

#include <algorithm>
#include <charconv>

#include "system/str.hpp"

namespace clserve::http {
namespace {

// Each chunk earns some framing, but only so much can be saved up. So a line is bounded, and so is a body
// that is nearly all chunk extensions.
constexpr std::uint64_t framing_bytes_per_chunk = 128;
constexpr std::uint64_t most_framing_bytes = 2 * Head::most_bytes;

Problem malformed_chunks() {
  return {
      Code::Malformed,
      "The body's chunks are malformed. Each must be its size in bare hexadecimal digits, CRLF, that many "
      "bytes, and CRLF."};
}

std::uint64_t chunk_size(std::string_view line) {
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), size, 16);
  const std::string_view extensions = str::trim(line.substr(end - line.data()));
  if (error != std::errc() || !(extensions.empty() || extensions.starts_with(';'))) throw malformed_chunks();
  return size;
}

class BodyReader {
 public:
  BodyReader(Connection& connection, const std::function<void(std::string_view)>& take)
      : connection_(connection), take_(take) {}

  void read_bytes(std::uint64_t count) {
    std::array<char, sizeof(void*) * 32 * 1024> buffer;  // a quarter of a connection's stack
    connection_.allow(count);
    while (count > 0) {
      const std::size_t got = connection_.read(buffer.data(), buffer.size());
      if (got == 0) throw why_it_broke_off();
      take_({buffer.data(), got});
      count -= got;
    }
  }

  void read_chunks() {
    while (const std::uint64_t size = chunk_size(read_line())) {
      read_bytes(size);
      framing_left_ = std::min(framing_left_ + framing_bytes_per_chunk, most_framing_bytes);
      if (!read_line().empty()) throw malformed_chunks();
    }
    while (!read_line().empty()) continue;  // trailers
  }

 private:
  std::string read_line() {
    std::string line;
    connection_.allow(framing_left_);
    const bool is_whole = connection_.read_line(line);
    if (!is_whole && line.size() > Head::most_bytes)
      throw Problem(
          Code::Malformed,
          "A line between the body's chunks does not end. Leave out long trailers and chunk extensions.");
    if (!is_whole) throw why_it_broke_off();
    framing_left_ -= line.size() + 1;
    // A proxy in front may see the line's end elsewhere than we do, if a CR or an LF stands alone.
    if (line.empty() || line.find('\r') != line.size() - 1) throw malformed_chunks();
    line.pop_back();
    return line;
  }

  Problem why_it_broke_off() const {
    if (connection_.cut() == Connection::Cut::TooMuch)
      return {Code::TooLarge, "The body's trailers or chunk extensions are too long. Leave them out."};
    return why_cut_short(connection_)
        .value_or(Problem(Code::Malformed, "The body ended early. Send it again."));
  }

  Connection& connection_;
  const std::function<void(std::string_view)>& take_;
  std::uint64_t framing_left_ = most_framing_bytes;
};

}  // namespace

void read_body(Connection& connection, const Head& head, const std::function<void(std::string_view)>& take) {
  BodyReader reader(connection, take);
  head.is_chunked() ? reader.read_chunks() : reader.read_bytes(head.content_length());
}

}  // namespace clserve::http
