#include "server/encode/encode.hpp"
#include "server/routes/route.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

http::Response list_devices(const Call& call) {
  return json_response([&](Json& json) {
    json.objects("devices", call.service.devices(),
                 [&](const DeviceStatus& device) { write_device(json, device); });
  });
}

http::Response get_device(const Call& call) {
  for (const DeviceStatus& device : call.service.devices()) {
    if (std::to_string(device.id) != call.arguments[0]) continue;
    return json_response([&](Json& json) { write_device(json, device); });
  }
  throw Problem(Code::NotFound, str::format("No device has the id {}. GET /v1/devices lists them.",
                                            str::quote(call.arguments[0])));
}

http::Response get_diagnosis(const Call& call) {
  Diagnosis diagnosis = call.service.diagnose();
  FunctionStore::add_findings(call.settings.data_dir, diagnosis);
  return diagnosis_response(diagnosis);
}

}  // namespace

Routes device_routes() {
  return {
      {"GET", "/v1/devices", list_devices, {}, {Role::Read}},
      {"GET", "/v1/devices/{id}", get_device, {}, {Role::Read}},
      {"GET", "/v1/doctor", get_diagnosis},
  };
}

}  // namespace clserve
