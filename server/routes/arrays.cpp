#include "ops/operand.hpp"
#include "server/decode/decoder.hpp"
#include "server/encode/encode.hpp"
#include "server/http/form.hpp"
#include "server/routes/content.hpp"
#include "server/routes/decoding_turn.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void write_stored_array(Json& json, const std::string& name, const Array& array) {
  json.field("name", name);
  json.field("dtype", name_of(array.dtype));
  json.field("shape", array.shape);
  json.field("bytes", bytes_of(array.dtype, array.shape));
  json.key("head").head(array);
}

ArraySpec receive_array(const Call& call) {
  http::Request& request = call.request;
  if (http::is_form(request.header("Content-Type"))) {
    throw invalid("",
                  "An array is the whole body of its PUT, not a part of a form. Use curl -T FILE, not -F.");
  }
  const bool form_typed =
      str::lowercase(request.header("Content-Type")).starts_with("application/x-www-form-urlencoded");
  ArrayDecoder decoder(call.service.budget(), call.service.arrays(), request.query, form_typed,
                       request.body_length());
  const DecodingTurn turn(request.read_body([&](std::string_view bytes) { decoder.append(bytes); }));
  return decoder.finish();
}

http::Response put_array(const Call& call) {
  const std::string& name = call.arguments[0];
  check_array_name(name, "name");
  ArraySpec spec = receive_array(call);
  if (call.service.will_store(name)) {
    spec.warnings.push_back(
        str::format("A job that had not ended will store {} too, in place of this array.", str::quote(name)));
  }
  Budget& budget = call.service.budget();
  const Array array =
      materialize(bind_operand(spec, own_dtype(spec).value_or(natural_dtype(spec)), budget), budget);
  const bool is_new = call.service.arrays().put({{name, array}}) > 0;

  http::Response response = json_response([&](Json& json) {
    write_stored_array(json, name, array);
    write_text_origin(json, spec.text);
    write_warnings(json, spec.warnings);
  });
  if (is_new) {
    response.status = 201;
    response.headers.emplace_back("Location", "/v1/arrays/" + name);
  }
  return response;
}

http::Response list_arrays(const Call& call) {
  return json_response([&](Json& json) {
    json.objects("arrays", call.service.arrays().all(),
                 [&](const auto& entry) { write_stored_array(json, entry.first, entry.second); });
  });
}

http::Response get_array(const Call& call) {
  return content_response(call, call.service.arrays().get(call.arguments[0]));
}

http::Response delete_array(const Call& call) {
  call.service.arrays().remove(call.arguments[0]);
  return {.status = 204};
}

}  // namespace

Routes array_routes() {
  return {
      {"GET", "/v1/arrays", list_arrays},
      {"GET", "/v1/arrays/{name}", get_array, {"format", "offset", "count"}},
      // The decoder knows the query's fields.
      {.method = "PUT", .pattern = "/v1/arrays/{name}", .answer = put_array, .takes_any_query = true},
      {"DELETE", "/v1/arrays/{name}", delete_array},
  };
}

}  // namespace clserve
