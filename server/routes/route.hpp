#pragma once

#include "jobs/service.hpp"
#include "server/access/keyring.hpp"
#include "server/functions/function_store.hpp"
#include "server/http/message.hpp"
#include "server/metrics.hpp"
#include "server/settings/settings.hpp"

namespace clserve {

// A request that has found its route, and all that a route may use.
struct Call {
  http::Request& request;
  std::vector<std::string> arguments;   // what the pattern's {placeholders} matched
  const std::optional<Client>& client;  // nothing on an open route
  // Checks the token again, after a wait in which it may have been revoked.
  const std::function<void()>& authorize;
  Service& service;
  const Settings& settings;
  Metrics& metrics;
  FunctionStore& functions;

  bool by_admin() const { return client && client->is_admin(); }
  std::uint64_t caller() const { return client ? client->id : 0; }

  // Query parameters. Both throw invalid for a repeated or ill-formed one.
  std::optional<std::string> parameter(const std::string& name) const;
  std::optional<std::uint64_t> count_parameter(const std::string& name) const;
};

struct Route {
  std::string method;
  std::string pattern;  // "/v1/jobs/{id}"
  std::function<http::Response(const Call&)> answer;
  std::vector<std::string> parameters;  // of the query; any other is refused
  std::vector<Role> roles;              // that may use it, beside admin
  bool takes_any_query = false;
  bool open = false;     // needs no token
  bool is_page = false;  // a file of the dashboard, rather than a part of the API
};
using Routes = std::vector<Route>;

Routes array_routes();
Routes dashboard_routes();
Routes device_routes();
Routes function_routes();
Routes job_routes();
Routes op_routes();
Routes program_routes();
Routes status_routes();

}  // namespace clserve
