// Requests and responses, without the HTTP library's types.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/problem.hpp"
#include "system/clock.hpp"

namespace clserve::http {

using Query = std::multimap<std::string, std::string>;

// A request whose head has arrived. Its body stays unread until it is asked for.
class Request {
 public:
  virtual ~Request() = default;

  // Empty if absent. The values of a repeated header are joined by commas.
  virtual std::string header(std::string_view name) const = 0;
  virtual bool has_header(std::string_view name) const = 0;

  // 0 if unknown. Throws if the head already shows that the body cannot be taken.
  virtual std::uint64_t body_length() const = 0;
  // Hands over the body as it arrives, and gives its length.
  virtual std::uint64_t read_body(const std::function<void(std::string_view)>& take) = 0;

  std::string method;
  std::string path;  // as it was sent, without the query
  Query query;
  std::string peer;
  Time began;
  std::optional<Problem> fault;  // why it is not a well-formed request
};

struct Response {
  // Writes a body piece by piece, until the function that it is given returns false.
  using Producer = std::function<bool(const std::function<bool(std::string_view)>&)>;

  int status = 200;
  std::string content_type;
  std::string body;
  Producer producer;                            // stands in for a body too large to hold
  std::optional<std::uint64_t> produced_bytes;  // if known beforehand
  std::vector<std::pair<std::string, std::string>> headers;
  std::string remark;  // for the log
};

using Handler = std::function<Response(Request&)>;

// Of one segment of a path.
std::string percent_encoded(const std::string& text);
std::string percent_decoded(const std::string& text);

}  // namespace clserve::http
