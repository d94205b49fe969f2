#include "ops/op_table.hpp"
#include "server/encode/json.hpp"
#include "server/routes/route.hpp"

namespace clserve {
namespace {

void write_function(Json& json, const Function& function) {
  json.field("name", function.name);
  json.field("summary", function.summary);
  json.objects("parameters", function.parameter_list(), [&](const Function::Parameter& parameter) {
    json.field("name", parameter.name);
    json.field_unless_empty("default", parameter.fallback);
  });
  json.field_unless_empty("operator", function.symbol);
  json.field("reduces", function.reducer != nullptr);
  json.field("exact", !function.is_approximate());
}

http::Response list_ops(const Call&) {
  std::vector<Function> shown;
  std::ranges::remove_copy_if(functions(), std::back_inserter(shown), &Function::is_hidden);
  return json_response([&](Json& json) {
    json.objects("ops", ops(), [&](const Op& op) {
      json.field("name", op.name);
      json.field("summary", op.summary);
      json.objects("parameters", std::span(op.fields).subspan(1),
                   [&](const std::string& field) { json.field("name", field); });
    });
    json.objects("functions", shown, [&](const Function& function) { write_function(json, function); });
  });
}

}  // namespace

Routes op_routes() { return {{"GET", "/v1/ops", list_ops, {}, {Role::Read}}}; }

}  // namespace clserve
