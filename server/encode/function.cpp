#include "server/encode/function.hpp"

#include <algorithm>

#include "functions/inputs.hpp"
#include "model/numbers/element.hpp"
#include "server/http/conditions.hpp"
#include "system/overloaded.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void write_pattern(Json& json, const ShapePattern& pattern) {
  json.list([&] {
    for (const Length& length : pattern)
      std::visit(
          Overloaded{[&](std::monostate) { json.null(); }, [&](const auto& known) { json.value(known); }},
          length);
  });
}

void write_number_if_any(Json& json, std::string_view key, DType dtype, std::optional<std::uint64_t> bits) {
  if (bits) json.key(key).element(dtype, &*bits);
}

void write_reference(Json& json, std::string_view to) {
  json.field("$ref", str::format("#/components/{}", to));
}

// Some tools lose what stands beside a reference.
void write_base(Json& json, std::string_view schema) {
  json.key("allOf").list([&] { json.value([&] { write_reference(json, schema); }); });
}

// Of a number, or of lists that are nested by the shape from this axis on.
void write_data_schema(Json& json, const Port& port, std::size_t axis = 0) {
  if (axis < port.shape.size()) {
    json.field("type", "array");
    if (const auto* length = std::get_if<std::uint64_t>(&port.shape[axis])) {
      json.field("minItems", *length);
      json.field("maxItems", *length);
    }
    return json.field("items", [&] { write_data_schema(json, port, axis + 1); });
  }
  is_float(port.dtype) ? write_base(json, "schemas/Number") : json.field("type", "integer");
  for (const auto& [key, bits] : {std::pair{"minimum", port.min}, {"maximum", port.max}}) {
    if (bits && std::isfinite(nearest_double(port.dtype, *bits)))
      write_number_if_any(json, key, port.dtype, bits);
  }
  write_number_if_any(json, "default", port.dtype, port.by_default);
}

void write_port_notes(Json& json, const Port& port) {
  json.field("description", description_of(port));
  json.field("x-dtype", name_of(port.dtype));
  write_pattern(json.key("x-shape"), port.shape);
}

template <class WriteOne>
void write_object_schema(Json& json, const std::vector<Port>& ports, const WriteOne& write_one) {
  json.field("type", "object");
  json.key("required").list([&] {
    for (const Port& port : ports) {
      if (!port.by_default) json.value(port.name);
    }
  });
  json.field("properties", [&] {
    for (const Port& port : ports) {
      json.field(port.name, [&] {
        write_port_notes(json, port);
        write_one(port);
      });
    }
  });
}

void write_call_body(Json& json, const std::vector<Port>& inputs) {
  json.field("required",
             !std::ranges::all_of(inputs, [](const Port& input) { return input.by_default.has_value(); }));
  json.field("content", [&] {
    for (const std::string_view type : {"application/json", "multipart/form-data"}) {
      json.field(type, [&] {
        json.field("schema", [&] {
          write_object_schema(json, inputs, [&](const Port& input) {
            if (type.ends_with("json") || input.shape.empty()) return write_data_schema(json, input);
            json.field("type", "string");
            json.field("format", "binary");
          });
        });
      });
    }
  });
}

void write_ended_call_schema(Json& json, const SavedFunction& function) {
  const auto write_outputs = [&] {
    write_object_schema(json, function.outputs, [&](const Port& output) {
      write_base(json, "schemas/Output");
      json.field("properties", [&] { json.field("data", [&] { write_data_schema(json, output); }); });
    });
  };
  write_base(json, "schemas/Job");
  const std::vector<Expression>& expressions = function.definition.job.expressions;
  if (!expressions.empty() && expressions.front().name.empty()) return write_outputs();  // `result`
  json.field("properties", [&] { json.field("outputs", write_outputs); });
}

void write_call_responses(Json& json, const SavedFunction& function) {
  json.field("200", [&] {
    json.field("description", "The ended job or, with `format`, its only output.");
    json.field("content", [&] {
      json.field("application/json", [&] {
        json.field("schema", [&] {
          json.key("anyOf").list([&] {
            json.value([&] { write_ended_call_schema(json, function); });
            if (function.outputs.size() == 1) json.value([&] { write_reference(json, "schemas/Content"); });
          });
        });
      });
      if (function.outputs.size() != 1) return;
      for (const char* type : {"application/x-npy", "application/octet-stream", "text/csv", "image/png"})
        json.field(type, [] {});
    });
  });
  json.field("202", [&] { write_reference(json, "responses/Queued"); });
  json.field("422", [&] { write_reference(json, "responses/Unprocessable"); });
  json.field("default", [&] { write_reference(json, "responses/Refused"); });
}

}  // namespace

void write_ports(Json& json, std::string_view key, const std::vector<Port>& ports) {
  json.field(key, [&] {
    for (const Port& port : ports) {
      json.field(port.name, [&] {
        json.field("dtype", name_of(port.dtype));
        write_pattern(json.key("shape"), port.shape);
        write_number_if_any(json, "min", port.dtype, port.min);
        write_number_if_any(json, "max", port.dtype, port.max);
        write_number_if_any(json, "default", port.dtype, port.by_default);
      });
    }
  });
}

void write_function(Json& json, const SavedFunction& function) {
  json.field("name", function.contract().function);
  json.field("op", function.definition.job.op);
  json.field("description", function.definition.description);
  write_ports(json, "inputs", function.contract().inputs);
  write_ports(json, "outputs", function.outputs);
  json.field("etag", http::Tag{function.version}.text());
}

void write_function_path(Json& json, const SavedFunction& function) {
  const std::string& name = function.contract().function;
  json.field("/v1/functions/" + name, [&] {
    json.field("post", [&] {
      json.field("operationId", "call_" + name);
      json.field("x-roles", std::vector<std::string>{"call"});
      json.field("tags", std::vector<std::string>{"functions"});
      json.field("summary", "Call " + name);
      json.field_unless_empty("description", function.definition.description);
      json.key("parameters").list([&] {
        for (const char* parameter : {"parameters/format", "parameters/prefer"})
          json.value([&] { write_reference(json, parameter); });
      });
      json.field("requestBody", [&] { write_call_body(json, function.contract().inputs); });
      json.field("responses", [&] { write_call_responses(json, function); });
    });
  });
}

}  // namespace clserve
