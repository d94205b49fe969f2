// Who may ask: the token, and the checks that keep other sites' pages out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/access/keyring.hpp"
#include "server/http/message.hpp"
#include "server/settings/settings.hpp"

namespace clserve {

// A Host without its port, in lower case.
std::string host_name_of(std::string_view host);

// An origin as browsers write it; nothing if the text names no single site.
std::optional<std::string> normal_origin(std::string_view text);

class Access {
 public:
  Access(const Settings& settings, const Keyring& keyring);

  // Throws forbidden for a foreign Origin or Host.
  void check_site(const http::Request& request) const;
  // Throws unauthorized. Where no token is asked for, everyone is admin.
  Client identify(const http::Request& request) const;

  // Whether a browser is asking what a page of an allowed origin may send.
  bool is_preflight(const http::Request& request) const;
  // Adds nothing unless the request comes from an allowed origin.
  void add_cors_headers(const http::Request& request, http::Response& response) const;

 private:
  const std::string* allowed_origin(const http::Request& request) const;

  const Keyring& keyring_;
  std::vector<std::string> hosts_;
  std::vector<std::string> origins_;
};

}  // namespace clserve
