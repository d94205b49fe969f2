// What the daemon says of itself.
#include "server/encode/function.hpp"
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

http::Response get_access(const Call& call) {
  return json_response([&](Json& json) { json.field("role", name_of(call.client.value().role)); });
}

http::Response get_metrics(const Call& call) {
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = call.metrics.render(call.service)};
}

// With a path for each function, ahead of the others.
http::Response get_openapi(const Call& call) {
  std::string document(openapi_files().front().content);
  if (const auto functions = call.functions.all(); !functions.empty()) {
    Json paths;
    for (const auto& [name, function] : functions) write_function_path(paths, *function);
    constexpr std::string_view opening = R"("paths": {)";
    document.insert(document.find(opening) + opening.size(), std::move(paths).into_text() + ",");
  }
  return {.content_type = "application/json", .body = std::move(document)};
}

}  // namespace

Routes status_routes() {
  return {
      {.method = "GET", .pattern = "/healthz", .answer = get_health, .open = true},
      {.method = "GET", .pattern = "/readyz", .answer = get_readiness, .open = true},
      {"GET", "/v1/access", get_access, {}, {Role::Read, Role::Call}},
      {"GET", "/metrics", get_metrics, {}, {Role::Read}},
      {"GET", "/openapi.json", get_openapi, {}, {Role::Read, Role::Call}},
  };
}

}  // namespace clserve
