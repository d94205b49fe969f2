#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/problem.hpp"
#include "server/http/connection.hpp"

namespace clserve::http {

// Why a request stopped arriving, if it was too slow or the daemon is stopping.
std::optional<Problem> why_cut_short(const Connection& connection);

// A request's first line and headers, and what they say of the body's framing (RFC 9112).
class Head {
 public:
  static constexpr std::uint64_t most_bytes = 32000;

  // Reads up to the blank line, or up to the first fault.
  explicit Head(Connection& connection);

  const std::optional<Problem>& fault() const { return fault_; }
  // Without its line end.
  const std::string& first_line() const { return first_line_; }

  // Empty if absent. The values of a repeated header are joined by commas.
  std::string header(std::string_view name) const;
  bool has(std::string_view name) const;
  // Whether a header that is a list has this entry, which must be in lower case.
  bool lists(std::string_view name, std::string_view entry) const;

  bool is_chunked() const { return chunked_; }
  // 0 if chunked. One that 64 bits cannot hold is the largest that they can.
  std::uint64_t content_length() const { return content_length_; }

 private:
  void read_lines(Connection& connection);
  void add_header(std::string_view line);
  void read_framing();

  std::optional<Problem> fault_;
  std::string first_line_;
  std::map<std::string, std::string> headers_;  // by their names in lower case
  bool chunked_ = false;
  std::uint64_t content_length_ = 0;
};

Problem not_http();
Problem head_too_long();

}  // namespace clserve::http
