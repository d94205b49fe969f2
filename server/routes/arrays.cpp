#include "operands/operand.hpp"
#include "server/decode/decoder.hpp"
#include "server/encode/encode.hpp"
#include "server/http/form.hpp"
#include "server/routes/change_condition.hpp"
#include "server/routes/content.hpp"
#include "server/routes/decoding_slot.hpp"
#include "system/overloaded.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void write_stored_array(Json& json, const std::string& name, const StoredArray& stored) {
  const Array& array = stored.array;
  json.field("name", name);
  json.field("dtype", name_of(array.dtype));
  json.field("shape", array.shape);
  write_columns(json, array.columns.names());
  json.field("bytes", bytes_of(array.dtype, array.shape));
  json.field("etag", http::Tag{stored.version}.text());
  json.key("head").head(stored.head());
}

// With a data folder, what would take more than a small share of memory goes straight to the disk.
Budget& room_for(const Call& call, std::uint64_t bytes) {
  constexpr std::uint64_t shares = 16;
  return call.service.budget().or_disk(shares * std::min(bytes, Budget::unlimited / shares));
}

Budget& room_for(const Call& call, const ArraySpec& spec) {
  const std::uint64_t count = std::visit(Overloaded{[](const Generator& generator) { return generator.n; },
                                                    [](const auto& given) { return count_of(given.shape); }},
                                         spec.content);
  return room_for(call, bytes_of(DType::Float64, {count}));
}

ArraySpec receive_array(const Call& call) {
  http::Request& request = call.request;
  const std::string& name = call.arguments[0];
  check_array_name(name, "name");
  if (http::is_form(request.header("Content-Type"))) {
    throw invalid(
        "", str::format("An array is the whole body of its {}, not a part of a form. Use curl {}, not -F.",
                        request.method, request.method == "PUT" ? "-T FILE" : "-X POST -T FILE"));
  }
  const bool form_typed =
      str::lowercase(request.header("Content-Type")).starts_with("application/x-www-form-urlencoded");
  const std::uint64_t length = request.body_length();
  ArrayDecoder decoder(room_for(call, length > 0 ? length : Budget::unlimited), call.service.arrays(),
                       request.query, form_typed, length);
  // The present array is not held while the body arrives, or a stalled upload would keep its memory in use.
  std::optional<std::string> version;
  std::uint64_t known_width = 0;
  if (const std::optional<StoredArray> present = call.service.arrays().peek(name)) {
    version = present->version;
    if (request.method == "POST") known_width = columns_of(present->array);
  }
  http::check_may_change(request, version);
  const DecodingSlot slot(request.read_body([&](std::string_view bytes) { decoder.append(bytes); }));
  call.authorize();
  ArraySpec spec = decoder.finish(known_width);
  if (call.service.will_store(name)) {
    spec.warnings.push_back(
        str::format("A job that had not ended will store {} too, in place of this array.", str::quote(name)));
  }
  return spec;
}

http::Response stored_response(const std::string& name, const StoredArray& stored, const ArraySpec& spec,
                               const ChangeCondition& condition, std::optional<std::uint64_t> appended = {}) {
  http::Response response = json_response([&](Json& json) {
    write_stored_array(json, name, stored);
    if (appended) json.field("appended", *appended);
    write_text_origin(json, spec.text);
    write_warnings(json, spec.warnings);
  });
  condition.describe(response, stored.version, "/v1/arrays/" + name);
  return response;
}

http::Response put_array(const Call& call) {
  const std::string& name = call.arguments[0];
  ArrayStore& store = call.service.arrays();
  const ArraySpec spec = receive_array(call);
  Budget& budget = room_for(call, spec);
  const Array array = materialize(bind_operand(spec, natural_dtype(spec), budget), budget);
  const ArrayStore::Prepared prepared = store.prepare({{name, array}});
  ChangeCondition condition{call.request};
  store.put(prepared, std::ref(condition));
  return stored_response(name, prepared.arrays.at(name), spec, condition);
}

http::Response append_to_array(const Call& call) {
  const std::string& name = call.arguments[0];
  ArrayStore& store = call.service.arrays();
  ArraySpec spec = receive_array(call);
  std::uint64_t appended = 0;
  const auto read_rows = [&](const Array* present) {
    Rows rows = rows_for(present, spec, call.parameter("raw") == "true", room_for(call, spec));
    appended = rows.array.shape.front();
    if (!rows.warning.empty()) spec.warnings.push_back(rows.warning);
    return rows;
  };
  ChangeCondition condition{call.request};
  const StoredArray stored = store.append(name, read_rows, std::ref(condition));
  return stored_response(name, stored, spec, condition, appended);
}

http::Response list_arrays(const Call& call) {
  return json_response([&](Json& json) {
    json.objects("arrays", call.service.arrays().all(),
                 [&](const auto& entry) { write_stored_array(json, entry.first, entry.second); });
  });
}

http::Response get_array(const Call& call) {
  const std::string& name = call.arguments[0];
  const ArrayStore& store = call.service.arrays();
  const StoredArray stored = store.find(name);
  if (str::lowercase(call.parameter("format").value_or("")) == "info") {
    return http::tagged_response(call.request, {stored.version, "info"}, [&] {
      return json_response([&](Json& json) { write_stored_array(json, name, stored); });
    });
  }
  const http::Tag tag{stored.version, content_variant(call, stored.array)};
  http::Response response =
      http::tagged_response(call.request, tag, [&] { return content_response(call, store.load(stored)); });
  response.headers.emplace_back("Vary", "Accept");
  return response;
}

http::Response delete_array(const Call& call) {
  call.service.arrays().remove(call.arguments[0], ChangeCondition{call.request});
  return {.status = 204};
}

}  // namespace

Routes array_routes() {
  return {
      {"GET", "/v1/arrays", list_arrays, {}, {Role::Read}},
      {"GET", "/v1/arrays/{name}", get_array, {"format", "offset", "count", "outline"}, {Role::Read}},
      // The decoder knows the query's fields.
      {.method = "PUT", .pattern = "/v1/arrays/{name}", .answer = put_array, .takes_any_query = true},
      {.method = "POST", .pattern = "/v1/arrays/{name}", .answer = append_to_array, .takes_any_query = true},
      {"DELETE", "/v1/arrays/{name}", delete_array},
  };
}

}  // namespace clserve
