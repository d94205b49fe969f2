#include "server/encode/encode.hpp"

namespace clserve {
namespace {

void write_sandbox(Json& json, const Sandbox& sandbox) {
  std::vector<std::string_view> layers;
  for (const Layer layer : sandbox.layers()) layers.push_back(name_of(layer));
  json.field("files", sandbox.shuts_files());
  json.field("network", sandbox.shuts_network());
  json.field("processes", sandbox.shuts_processes());
  json.field("layers", layers);
  json.objects("left_out", sandbox.left_out, [&](const Sandbox::LeftOut& out) {
    json.field("layer", name_of(out.layer));
    json.field("reason", out.reason);
  });
}

}  // namespace

void write_device(Json& json, const DeviceStatus& device) {
  const DeviceFacts& facts = device.facts;
  std::vector<std::string_view> dtypes;
  for (const DTypeFacts& dtype : dtype_table) {
    if (supports(facts, dtype.dtype)) dtypes.push_back(dtype.name);
  }

  json.field("id", device.id);
  json.field("name", facts.name);
  json.field("vendor", facts.vendor);
  json.field("type", name_of(facts.type));
  json.field("version", facts.version);
  json.field("driver_version", facts.driver_version);
  json.field("platform", [&] {
    json.field("name", facts.platform.name);
    json.field("vendor", facts.platform.vendor);
    json.field("version", facts.platform.version);
  });
  json.field("compute_units", facts.compute_units);
  json.field("global_memory", facts.global_memory);
  json.field("local_memory", facts.local_memory);
  json.field("max_allocation", facts.max_allocation);
  json.field("max_work_group_size", facts.max_work_group_size);
  json.field("max_work_item_sizes", facts.max_work_item_sizes);
  json.field("unified_memory", facts.unified_memory);
  json.field("fp64", facts.fp64);
  json.field("images", facts.max_image_width > 0);
  json.field("dtypes", dtypes);
  json.field("extensions", facts.extensions);
  json.field("default", device.is_default);
  json.field("state", name_of(device.state));
  json.field_unless_empty("failure", device.failure);
  json.field("queued", device.queued);
  json.field("restarts", device.restarts);
  json.field("peak_gbs", device.peak_gbs);
  if (device.sandbox) {
    json.field("sandbox", [&] { write_sandbox(json, *device.sandbox); });
  } else {
    json.field("sandbox", std::optional<bool>());  // null
  }
  if (!device.startup.empty()) write_startup(json, device.startup);
}

http::Response diagnosis_response(const Diagnosis& diagnosis) {
  return json_response([&](Json& json) {
    json.field("ok", diagnosis.ok);
    json.objects("findings", diagnosis.findings, [&](const Finding& finding) {
      json.field("level", name_of(finding.level));
      json.field("message", finding.message);
      json.field("fix", finding.fix);
    });
  });
}

}  // namespace clserve
