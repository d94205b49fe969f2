#include "server/encode/encode.hpp"
#include "server/routes/route.hpp"

namespace clserve {
namespace {

http::Response list_programs(const Call& call) {
  return json_response([&](Json& json) {
    json.objects("programs", call.service.programs(), [&](const DeviceProgram& entry) {
      const CachedProgram& program = entry.program;
      json.field("id", program.id);
      json.field("device", entry.device);
      json.field("kernels", program.kernels);
      json.field("options", program.options);
      json.field("built_in", !program.from_user);
      json.field("origin", name_of(program.origin));
      json.field("build_us", rounded_us(program.build_us));
      json.field("hits", program.hits);
    });
  });
}

http::Response delete_programs(const Call& call) {
  call.service.clear_programs();
  return {.status = 204};
}

}  // namespace

Routes program_routes() {
  return {
      {"GET", "/v1/programs", list_programs},
      {"DELETE", "/v1/programs", delete_programs},
  };
}

}  // namespace clserve
