#include "server/http/conditions.hpp"
#include "server/routes/route.hpp"
#include "system/embedded.hpp"
#include "system/str.hpp"

namespace clserve {

std::span<const EmbeddedFile> web_files();

namespace {

constexpr const char* content_security_policy =
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

const char* media_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return "image/svg+xml";
}

Route file_route(const EmbeddedFile& file) {
  const http::Tag tag{str::format("{:x}", std::hash<std::string_view>()(file.content))};
  const auto answer = [file, tag](const Call& call) {
    http::Response response = http::tagged_response(call.request, tag, [&] {
      return http::Response{.content_type = media_type_of(file.name), .body = std::string(file.content)};
    });
    response.headers.emplace_back("Cache-Control", "no-cache");
    response.headers.emplace_back("Content-Security-Policy", content_security_policy);
    response.headers.emplace_back("Referrer-Policy", "no-referrer");
    return response;
  };
  const std::string path = file.name == "index.html" ? "/" : "/" + std::string(file.name);
  return {.method = "GET",
          .pattern = path,
          .answer = answer,
          .takes_any_query = true,
          .open = true,
          .is_page = true};
}

}  // namespace

Routes dashboard_routes() {
  Routes routes;
  for (const EmbeddedFile& file : web_files()) routes.push_back(file_route(file));
  return routes;
}

}  // namespace clserve
