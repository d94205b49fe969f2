#pragma once

#include <string>

#include "server/http/listener.hpp"
#include "server/settings/settings.hpp"

namespace clserve {

struct Token {
  std::string text;   // empty if there is none
  bool made = false;  // by the daemon, so its user has yet to learn it
};

// The admin's token that is set; or, where one is needed, the one that the daemon makes and keeps.
Token choose_token(const Settings& settings, const http::Listener& listener);

}  // namespace clserve
