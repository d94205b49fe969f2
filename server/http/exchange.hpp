#pragma once

#include <memory>

#include "server/http/connection.hpp"
#include "server/http/message.hpp"

namespace clserve::http {

// Speaks HTTP/1.1 on any number of connections at once. Only its source file sees cpp-httplib.
class Exchanger {
 public:
  Exchanger(const Listener& listener, Handler handler, std::uint64_t max_body);
  ~Exchanger();

  // Answers requests until the connection ends.
  void serve(Connection& connection);

 private:
  class Library;
  std::unique_ptr<Library> library_;
};

}  // namespace clserve::http
