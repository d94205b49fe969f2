#include "server/api.hpp"

#include <algorithm>

#include "server/encode/encode.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::size_t longest_logged_path = 200;

// What the pattern's placeholders stand for; nothing if the path is another.
std::optional<std::vector<std::string>> match_path(std::string_view pattern, std::string_view path) {
  std::vector<std::string> arguments;
  for (std::size_t brace = 0; (brace = pattern.find('{')) != std::string_view::npos;) {
    if (!path.starts_with(pattern.substr(0, brace))) return std::nullopt;
    const std::string_view segment = path.substr(brace, path.find('/', brace) - brace);
    if (segment.empty()) return std::nullopt;
    arguments.push_back(http::percent_decoded(std::string(segment)));
    path.remove_prefix(brace + segment.size());
    pattern.remove_prefix(pattern.find('}') + 1);
  }
  return pattern == path ? std::optional(std::move(arguments)) : std::nullopt;
}

// The pattern, with each placeholder as the path has it at that depth.
std::string filled_from(std::string_view path, std::string_view pattern) {
  const std::vector<std::string> given = str::split_trimmed(path, '/');
  std::vector<std::string> segments = str::split_trimmed(pattern, '/');
  for (std::size_t i = 0; i < std::min(given.size(), segments.size()); ++i) {
    if (segments[i].starts_with('{')) segments[i] = given[i];
  }
  return "/" + str::join(segments, "/");
}

void check_query(const http::Query& query, const Route& route) {
  if (route.takes_any_query) return;
  for (const auto& [name, value] : query) {
    if (std::ranges::count(route.parameters, name) > 0) continue;
    const std::string advice =
        route.parameters.empty()
            ? " It takes none."
            : str::format("{} Its parameters are: {}.", str::suggestion(str::nearest(name, route.parameters)),
                          str::join(route.parameters));
    throw invalid(name, str::format("{} {} has no query parameter {}.{}{}", route.method, route.pattern,
                                    str::quote(name), advice,
                                    route.method == "POST" ? " A job's fields go in the body." : ""));
  }
}

http::Response wrong_method(const http::Request& request, std::vector<std::string> methods) {
  if (std::ranges::count(methods, "GET") > 0) methods.emplace_back("HEAD");
  const std::string allowed = str::join(methods);
  http::Response response = problem_response(
      {Code::MethodNotAllowed, str::format("{} does not take {}. Use one of {}.", str::quote(request.path),
                                           request.method, allowed)});
  response.headers.emplace_back("Allow", allowed);
  return response;
}

// The query is left out, since a client may have put a secret there.
void log_request(const http::Request& request, const std::optional<Client>& client,
                 const http::Response& response, Seconds took) {
  const log::Level level = response.status == 500 ? log::Level::Error : log::Level::Info;
  if (!log::enabled(level)) return;
  const auto shown = [](std::string_view text) {
    return text.empty() ? "-" : text.substr(0, longest_logged_path);
  };
  std::string line(
      str::trim(str::format("{} {} {} {} {:.3f}ms {}", request.peer, shown(request.method),
                            shown(request.path), response.status, took.count() * 1000, response.remark)));
  if (client && !client->label.empty()) line += " by " + str::quote(client->label);
  log::write(level, line);
}

void check_role(Role role, const Route& route) {
  if (role == Role::Admin || std::ranges::count(route.roles, role) > 0) return;
  std::vector<std::string> roles{"admin"};
  for (const Role other : route.roles) roles.emplace_back(name_of(other));
  throw Problem(Code::Forbidden,
                str::format("{} {} needs a token of the role {}, and this one's is {}.", route.method,
                            route.pattern, str::join(roles, " or "), name_of(role)));
}

}  // namespace

Api::Api(Service& service, const Settings& settings, const Keyring& keyring, Metrics& metrics,
         FunctionStore& functions)
    : service_(service),
      settings_(settings),
      metrics_(metrics),
      functions_(functions),
      access_(settings, keyring) {
  for (const Routes& routes : {job_routes(), array_routes(), function_routes(), device_routes(), op_routes(),
                               program_routes(), status_routes(), dashboard_routes()}) {
    routes_.insert(routes_.end(), routes.begin(), routes.end());
  }
}

http::Response Api::answer(http::Request& request) const {
  const Match found = match(request);
  std::optional<Client> client;
  http::Response response;
  try {
    response = dispatch(request, found, client);
  } catch (const std::exception&) {
    response = problem_response(current_problem());
  }
  response.headers.emplace_back("Clserve-Instance", instance_);
  response.headers.emplace_back("X-Content-Type-Options", "nosniff");
  if (!found.route || !found.route->is_page) response.headers.emplace_back("Cache-Control", "no-store");
  access_.add_cors_headers(request, response);

  const Seconds took = Clock::now() - request.began;
  // Only our own words become labels, so their number is bounded.
  metrics_.count_request(found.route ? found.route->method : "other",
                         found.route ? found.route->pattern : "other", response.status, took);
  log_request(request, client, response, took);
  return response;
}

Api::Match Api::match(const http::Request& request) const {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  Match found;
  for (const Route& route : routes_) {
    auto arguments = match_path(route.pattern, request.path);
    if (!arguments) continue;
    if (route.method == method) return {&route, std::move(*arguments)};
    found.other_methods.push_back(route.method);
  }
  return found;
}

http::Response Api::dispatch(http::Request& request, const Match& match,
                             std::optional<Client>& client) const {
  if (request.fault) return problem_response(*request.fault);
  access_.check_site(request);
  if (access_.is_preflight(request)) return {.status = 204};
  const std::function<void()> authorize = [&] {
    if (match.route && match.route->open) return;
    client = access_.identify(request);
    if (match.route) check_role(client->role, *match.route);
  };
  authorize();

  if (!match.route && match.other_methods.empty()) throw no_such_path(request.path);
  if (!match.route) return wrong_method(request, match.other_methods);
  check_query(request.query, *match.route);
  return match.route->answer(
      {request, match.arguments, client, authorize, service_, settings_, metrics_, functions_});
}

Problem Api::no_such_path(const std::string& path) const {
  std::vector<std::string> patterns;
  for (const Route& route : routes_) {
    if (!route.is_page) patterns.push_back(filled_from(path, route.pattern));
  }
  auto meant = str::nearest(path, patterns);
  if (!meant) meant = str::nearest("/v1" + path, patterns);
  return {Code::NotFound, str::format("There is nothing at {}.{} /openapi.json lists every route.",
                                      str::quote(path), str::suggestion(meant))};
}

}  // namespace clserve
