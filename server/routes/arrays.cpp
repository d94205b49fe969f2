#include "operands/operand.hpp"
#include "server/decode/decoder.hpp"
#include "server/encode/encode.hpp"
#include "server/http/conditions.hpp"
#include "server/http/form.hpp"
#include "server/process.hpp"
#include "server/routes/content.hpp"
#include "server/routes/decoding_turn.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// The store counts its versions anew in each run.
std::string lasting_version(std::uint64_t version) { return str::format("{}-{}", instance_id(), version); }

ArrayStore::Precondition precondition_of(const http::Request& request) {
  return [&request](std::optional<std::uint64_t> version) {
    http::check_may_change(request, version ? std::optional(lasting_version(*version)) : std::nullopt);
  };
}

void write_stored_array(Json& json, const std::string& name, const StoredArray& stored) {
  const Array& array = stored.array;
  json.field("name", name);
  json.field("dtype", name_of(array.dtype));
  json.field("shape", array.shape);
  write_columns(json, array.columns);
  json.field("bytes", bytes_of(array.dtype, array.shape));
  json.field("etag", http::Tag{lasting_version(stored.version)}.text());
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
  call.service.arrays().check(call.arguments[0], precondition_of(request));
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
  bool is_new = false;
  // The name may have changed hands while the body arrived.
  const std::uint64_t version = call.service.arrays().put(name, array, [&](std::optional<std::uint64_t> old) {
    precondition_of(call.request)(old);
    is_new = !old;
  });

  http::Response response = json_response([&](Json& json) {
    write_stored_array(json, name, {array, version});
    write_text_origin(json, spec.text);
    write_warnings(json, spec.warnings);
  });
  response.headers.emplace_back("ETag", http::Tag{lasting_version(version)}.text());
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
  const StoredArray stored = call.service.arrays().find(call.arguments[0]);
  const http::Tag tag{lasting_version(stored.version), content_variant(call, stored.array)};
  http::Response response =
      http::tagged_response(call.request, tag, [&] { return content_response(call, stored.array); });
  response.headers.emplace_back("Vary", "Accept");
  return response;
}

http::Response delete_array(const Call& call) {
  call.service.arrays().remove(call.arguments[0], precondition_of(call.request));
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
