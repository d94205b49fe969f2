// What the daemon says of itself.
#include "server/encode/json.hpp"
#include "server/routes/route.hpp"
#include "system/embedded.hpp"

namespace clserve {

std::span<const EmbeddedFile> openapi_files();

namespace {

http::Response get_health(const Call&) {
  return json_response([](Json& json) { json.field("status", "ok"); });
}

http::Response get_readiness(const Call& call) {
  call.service.check_ready();
  return get_health(call);
}

http::Response get_metrics(const Call& call) {
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = call.metrics.render(call.service)};
}

http::Response get_openapi(const Call&) {
  return {.content_type = "application/json", .body = std::string(openapi_files().front().content)};
}

}  // namespace

Routes status_routes() {
  return {
      {.method = "GET", .pattern = "/healthz", .answer = get_health, .open = true},
      {.method = "GET", .pattern = "/readyz", .answer = get_readiness, .open = true},
      {"GET", "/metrics", get_metrics, {}, {Role::Read}},
      {"GET", "/openapi.json", get_openapi, {}, {Role::Read, Role::Call}},
  };
}

}  // namespace clserve
