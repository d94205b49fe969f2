#include "server/http/head.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "system/str.hpp"

namespace clserve::http {
namespace {

bool is_name_letter(unsigned char letter) {
  return std::isalnum(letter) ||
         std::string_view("!#$%&'*+-.^_`|~").find(static_cast<char>(letter)) != std::string_view::npos;
}

bool is_control_letter(unsigned char letter) { return std::iscntrl(letter) && letter != '\t'; }

// Leaves in `line` as much as came.
void read_head_line(Connection& connection, std::string& line) {
  if (!connection.read_line(line)) {
    if (connection.cut() == Connection::Cut::TooMuch) throw head_too_long();
    throw why_cut_short(connection).value_or(not_http());
  }
  // A proxy in front may not take a bare LF for a line's end.
  if (!line.ends_with('\r')) throw not_http();
  line.pop_back();
}

}  // namespace

Problem not_http() {
  return {Code::Malformed,
          "The request's first line or one of its headers is not valid HTTP/1.1. Use http:// rather than "
          "https://, write a space in the address as %20, check the method, and end each line with CRLF."};
}

Problem head_too_long() {
  return {Code::TooLarge,
          str::format("The request's address or headers are too long: they may have {} bytes together, and "
                      "the address 8192. Send data in the body.",
                      Head::most_bytes)};
}

std::optional<Problem> why_cut_short(const Connection& connection) {
  if (connection.cut() == Connection::Cut::Interrupted)
    return Problem(Code::ShuttingDown, "The daemon stopped while the request arrived. Send it again later.");
  if (connection.cut() != Connection::Cut::TooSlow) return std::nullopt;
  return Problem(Code::Malformed,
                 "The request arrived too slowly. Send it without pauses, or raise --client-timeout.");
}

Head::Head(Connection& connection) {
  try {
    read_lines(connection);
    read_framing();
  } catch (const Problem& problem) {
    fault_ = problem;
  }
}

std::string Head::header(std::string_view name) const {
  const auto found = headers_.find(str::lowercase(name));
  return found == headers_.end() ? std::string() : found->second;
}

bool Head::has(std::string_view name) const { return headers_.contains(str::lowercase(name)); }

bool Head::lists(std::string_view name, std::string_view entry) const {
  return std::ranges::count(str::split_trimmed(str::lowercase(header(name)), ','), entry) > 0;
}

void Head::read_lines(Connection& connection) {
  connection.allow(most_bytes);
  // Some clients send a line end after a body.
  while (first_line_.empty()) read_head_line(connection, first_line_);
  std::string line;
  for (read_head_line(connection, line); !line.empty(); read_head_line(connection, line)) add_header(line);
}

void Head::add_header(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == 0 || colon == std::string_view::npos || std::ranges::any_of(line, is_control_letter) ||
      !std::ranges::all_of(line.substr(0, colon), is_name_letter)) {
    throw not_http();
  }
  const std::string_view value = str::trim(line.substr(colon + 1));
  const auto [entry, is_new] = headers_.emplace(str::lowercase(line.substr(0, colon)), value);
  auto& [name, known] = *entry;
  // Some clients join a header's values themselves.
  if (name == "host" && (!is_new || value.find_first_of(", \t") != std::string_view::npos))
    throw Problem(Code::Malformed, "The request names more than one Host. Send one.");
  if (is_new) return;
  if (name == "content-length") {
    if (known == value) return;
    throw Problem(Code::Malformed, "The request has two different Content-Length headers. Send one.");
  }
  // These are no lists, but a client may add its caller's after its own default.
  const bool last_counts = name == "content-type" || name == "authorization";
  known = last_counts ? std::string(value) : str::format("{}, {}", known, value);
}

void Head::read_framing() {
  if (has("Content-Length")) {
    const std::string digits = header("Content-Length");
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), content_length_);
    if (error == std::errc::result_out_of_range) content_length_ = UINT64_MAX;
    if (digits.empty() || end != digits.data() + digits.size())
      throw Problem(Code::Malformed, "The Content-Length must be the body's number of bytes.");
  }
  chunked_ = has("Transfer-Encoding");
  if (chunked_ && str::lowercase(header("Transfer-Encoding")) != "chunked")
    throw Problem(Code::Malformed, "The only Transfer-Encoding that clserve takes is chunked.");
  if (chunked_ && content_length_ > 0)
    throw Problem(Code::Malformed,
                  "The request has a Content-Length and a Transfer-Encoding. Send only one.");
}

}  // namespace clserve::http
