#pragma once

#include "server/access/access.hpp"
#include "server/process.hpp"
#include "server/routes/route.hpp"

namespace clserve {

// Every request's way: access, its route, a problem if anything fails, the log and the metrics.
class Api {
 public:
  Api(Service& service, const Settings& settings, const Keyring& keyring, Metrics& metrics,
      FunctionStore& functions);

  http::Response answer(http::Request& request) const;

 private:
  struct Match {
    const Route* route = nullptr;
    std::vector<std::string> arguments;
    std::vector<std::string> other_methods;  // that the path has
  };

  Match match(const http::Request& request) const;
  http::Response dispatch(http::Request& request, const Match& match, std::optional<Client>& client) const;
  Problem no_such_path(const std::string& path) const;

  Service& service_;
  const Settings& settings_;
  Metrics& metrics_;
  FunctionStore& functions_;
  Access access_;
  Routes routes_;
  const std::string instance_ = instance_id();  // made now, while a descriptor is sure to be free
};

}  // namespace clserve
