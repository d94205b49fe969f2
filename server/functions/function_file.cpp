#include "server/functions/function_file.hpp"

#include "disk/seal.hpp"
#include "model/memory/disk_file.hpp"
#include "server/decode/fields/json.hpp"
#include "server/encode/function.hpp"
#include "system/str.hpp"

namespace clserve {

std::string function_file_of(const SavedFunction& function) {
  Json header;
  header.value([&] {
    header.field("format", function_format);
    header.field("stamp", unique_word());
    write_ports(header, "outputs", function.outputs);
  });
  return str::format("{}\n{}\n", std::move(header).into_text(), function.json);
}

SavedFunction read_function_file(const std::string& name, std::string_view content, Budget& budget) {
  const std::size_t line_end = content.find('\n');
  const std::string_view json = line_end == std::string_view::npos ? "" : str::trim(content.substr(line_end));
  if (line_end == 0 || json.empty())
    throw invalid("", "It must have a header's line, and then a definition.");

  decode::Context context(budget);
  decode::Field header(context);
  decode::read_json(content.substr(0, line_end), header, decode::Lists::OfFields);
  constexpr std::string_view advice = "The header needs it.";
  if (const std::uint64_t format = header.require("format", advice).whole(0); format != function_format)
    throw invalid(
        "", str::format("It has the format {}, and this clserve reads only {}.", format, function_format));

  SavedFunction function{std::string(json), decode::read_definition(name, json, budget)};
  for (decode::Field& output : header.require("outputs", advice).members()) {
    function.outputs.push_back({.name = output.key(),
                                .dtype = output.require("dtype", advice).dtype(),
                                .shape = decode::read_shape_pattern(output.require("shape", advice), true)});
  }
  function.version = disk::digest_of(content);
  return function;
}

}  // namespace clserve
