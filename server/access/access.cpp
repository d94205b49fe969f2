#include "server/access/access.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>

#include "server/settings/machine.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

bool is_ip_address(const std::string& name) {
  in6_addr address{};
  if (!name.starts_with('[')) return ::inet_pton(AF_INET, name.c_str(), &address) == 1;
  const std::string inside = name.substr(1, name.find_first_of("%]") - 1);
  return name.ends_with(']') && ::inet_pton(AF_INET6, inside.c_str(), &address) == 1;
}

// Either scheme will do, since a proxy in front may speak TLS.
bool is_same_site(const std::string& origin, const std::string& host) {
  const auto site = normal_origin(origin);
  return site && (site == normal_origin("http://" + host) || site == normal_origin("https://" + host));
}

}  // namespace

std::string host_name_of(std::string_view host) {
  const std::size_t before_port = host.find_last_not_of("0123456789");
  if (before_port != std::string_view::npos && host[before_port] == ':') host = host.substr(0, before_port);
  if (host.ends_with('.')) host.remove_suffix(1);
  return str::lowercase(host);
}

std::optional<std::string> normal_origin(std::string_view text) {
  std::string origin = str::lowercase(text);
  if (origin.ends_with('/')) origin.pop_back();
  const std::size_t scheme = origin.find("://");
  if (!is_token(origin) || scheme == 0 || scheme == std::string::npos ||
      origin.find_first_of("/*?#@,", scheme + 3) != std::string::npos) {
    return std::nullopt;
  }
  if ((origin.starts_with("http:") && origin.ends_with(":80")) ||
      (origin.starts_with("https:") && origin.ends_with(":443"))) {
    origin.erase(origin.rfind(':'));
  }
  return origin;
}

Access::Access(const Settings& settings, const Keyring& keyring)
    : keyring_(keyring), hosts_(settings.allowed_hosts), origins_(settings.allowed_origins) {
  const std::string full = str::lowercase(machine_name());
  const std::string first = full.substr(0, full.find('.'));
  hosts_.insert(hosts_.end(), {"localhost", full, first, first + ".local"});
}

void Access::check_site(const http::Request& request) const {
  const std::string host = request.header("Host");
  const std::string origin = request.header("Origin");
  if (!origin.empty() && !is_same_site(origin, host) && !allowed_origin(request)) {
    throw Problem(Code::Forbidden,
                  str::format("Pages from the Origin {} may not use this daemon. To let them, "
                              "start it with --allow-origin.",
                              str::quote(origin)));
  }
  // Any site can point a name of its own at this machine, but it cannot know the token.
  if (keyring_.asks_for_token() || host.empty()) return;
  const std::string name = host_name_of(host);
  if (is_ip_address(name) || std::ranges::count(hosts_, name) > 0) return;
  throw Problem(Code::Forbidden,
                str::format("This daemon does not answer to the Host {}. Use its IP address, or "
                            "start it with --allow-host.",
                            str::quote(name)));
}

Client Access::identify(const http::Request& request) const {
  if (!keyring_.asks_for_token()) return {};
  constexpr std::string_view scheme = "bearer ";
  const std::string credentials = request.header("Authorization");
  const auto refusal = [](const std::string& cause) {
    return Problem(Code::Unauthorized,
                   cause + " A daemon that was given no token makes one, and shows it in its log.");
  };
  if (!str::lowercase(credentials).starts_with(scheme))
    throw refusal("This daemon needs its token. Send the header 'Authorization: Bearer TOKEN'.");
  if (auto client = keyring_.holder_of(str::trim(std::string_view(credentials).substr(scheme.size()))))
    return std::move(*client);
  throw refusal("The token is wrong, or has been revoked. Send one that the daemon was given.");
}

bool Access::is_preflight(const http::Request& request) const {
  return request.method == "OPTIONS" && allowed_origin(request);
}

void Access::add_cors_headers(const http::Request& request, http::Response& response) const {
  if (origins_.empty()) return;
  auto& headers = response.headers;
  headers.emplace_back("Vary", "Origin");
  const std::string* origin = allowed_origin(request);
  if (!origin) return;
  headers.emplace_back("Access-Control-Allow-Origin", *origin);
  headers.emplace_back("Access-Control-Expose-Headers",
                       "Location, Retry-After, Server-Timing, Preference-Applied, ETag, Clserve-Instance, "
                       "Clserve-Verification");
  if (!is_preflight(request)) return;
  headers.emplace_back("Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
  headers.emplace_back("Access-Control-Allow-Headers",
                       "Authorization, Content-Type, Prefer, If-Match, If-None-Match");
  headers.emplace_back("Access-Control-Allow-Private-Network", "true");
  headers.emplace_back("Access-Control-Max-Age", "600");
}

const std::string* Access::allowed_origin(const http::Request& request) const {
  const auto found = std::ranges::find(origins_, normal_origin(request.header("Origin")).value_or(""));
  return found == origins_.end() ? nullptr : &*found;
}

}  // namespace clserve
