// #include, done here so that a driver never opens a file for a user.
#pragma once

#include "model/requests/kernel_request.hpp"

namespace clserve::user_kernel {

// Where the lines of a joined source came from.
class LineMap {
 public:
  struct Place {
    std::string file;  // empty for the source itself
    std::uint32_t line = 0;
  };

  // The lines from `line` on are those from `place` on.
  void add(std::uint32_t line, Place place) { starts_[line] = std::move(place); }
  Place operator[](std::uint32_t line) const;

 private:
  std::map<std::uint32_t, Place> starts_;
};

// "Line 3 of lib/m.h"
std::string to_string(const LineMap::Place& place);

struct Source {
  std::string text;
  LineMap lines;
};

// The source with each #include replaced by its header, or by an #error if that was not sent.
Source join_headers(const KernelRequest& request);

}  // namespace clserve::user_kernel
