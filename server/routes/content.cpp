#include "server/routes/content.hpp"

#include <algorithm>

#include "formats/outline.hpp"
#include "formats/png.hpp"
#include "server/encode/json.hpp"
#include "server/settings/parse.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// In the order of Format.
constexpr std::array format_names{"json", "npy", "raw", "csv", "png"};
constexpr std::array media_types{"application/json", "application/x-npy", "application/octet-stream",
                                 "text/csv", "image/png"};

// The weight that Accept gives to exactly this media range; nothing if it does not name it.
std::optional<double> accept_weight(const http::Request& request, std::string_view range) {
  for (const std::string& entry : str::split_trimmed(str::lowercase(request.header("Accept")), ',')) {
    const std::vector<std::string> parts = str::split_trimmed(entry, ';');
    if (parts.empty() || parts.front() != range) continue;
    const auto weight =
        std::ranges::find_if(parts, [](const std::string& part) { return part.starts_with("q="); });
    return weight == parts.end() ? 1 : parse_decimal(weight->substr(2)).value_or(1);
  }
  return std::nullopt;
}

// No wildcard stands for npy, since that turns the answer to a job into something else.
bool prefers_npy(const http::Request& request) {
  const double npy = accept_weight(request, "application/x-npy").value_or(0);
  if (npy == 0) return false;
  for (const char* range : {"application/json", "application/*", "*/*"}) {  // the most specific counts
    if (const auto json = accept_weight(request, range)) return npy >= *json;
  }
  return true;
}

struct FlatSlice {
  std::uint64_t first;
  std::uint64_t count;
};

std::optional<FlatSlice> requested_slice(const Call& call, const Array& array) {
  const auto offset = call.count_parameter("offset");
  const auto count = call.count_parameter("count");
  if (!offset && !count) return std::nullopt;
  const std::uint64_t first = std::min(offset.value_or(0), array.count());
  return FlatSlice{first, std::min(count.value_or(UINT64_MAX), array.count() - first)};
}

std::optional<Shape> requested_outline(const Call& call) {
  constexpr std::uint64_t most_tiles = 1 << 18;
  const auto text = call.parameter("outline");
  if (!text) return std::nullopt;
  Shape tiles;
  for (const std::string& length : str::split_trimmed(*text, ','))
    tiles.push_back(parse_count(length).value_or(0));
  if (tiles.empty() || tiles.size() > 2 || count_of(tiles) == 0 || count_of(tiles) > most_tiles) {
    throw invalid("outline", str::format("'outline' must be a number of runs, such as 600, or of tiles down "
                                         "and across, such as 200,300, with 1 to {} in all; not {}.",
                                         most_tiles, str::quote(*text)));
  }
  if (requested_format(call) == Format::Png || call.parameter("offset") || call.parameter("count"))
    throw invalid("outline",
                  "An outline is numbers about a whole array. Leave out 'offset', 'count' and format=png.");
  return tiles;
}

}  // namespace

std::optional<Format> requested_format(const Call& call) {
  const auto name = call.parameter("format");
  if (!name) return prefers_npy(call.request) ? std::optional(Format::Npy) : std::nullopt;
  for (std::size_t i = 0; i < format_names.size(); ++i) {
    if (str::lowercase(*name) != format_names[i]) continue;
    const auto format = static_cast<Format>(i);
    if (format == Format::Png && (call.parameter("offset") || call.parameter("count")))
      throw invalid("format",
                    "A PNG shows a whole array. Leave out 'offset' and 'count', or cut the array with an "
                    "expression such as x[:100, :100].");
    return format;
  }
  throw invalid(
      "format",
      str::format("'format' must be json, npy, raw, csv or png, or info for a stored array, not {}.",
                  str::quote(*name)));
}

http::Response content_response(const Call& call, const Array& content) {
  const Format format = requested_format(call).value_or(Format::Json);
  Array array = content;
  if (const auto tiles = requested_outline(call)) array = outline_of(content, *tiles, call.service.budget());
  if (format == Format::Png) array = png_of(content, call.service.budget());
  const auto slice = requested_slice(call, array);
  ArrayView view = slice ? view_of(array, slice->first, slice->count) : view_of(array);
  if (!slice && format == Format::Json && !array.columns.empty()) {
    Json names;
    names.value(array.columns.names());
    view.columns_json = std::move(names).into_text();
  }
  http::Response response{.content_type = media_types[static_cast<std::size_t>(format)]};
  if (written_entries(view.shape) <= most_buffered_entries) {
    write_array(view, format, [&](std::string_view piece) {
      response.body += piece;
      return true;
    });
    return response;
  }
  response.produced_bytes = written_size(view, format);
  if (response.produced_bytes == 0U) return response;
  response.producer = [view, format](const Sink& sink) { return write_array(view, format, sink); };
  return response;
}

std::string content_variant(const Call& call, const Array& array) {
  const Format format = requested_format(call).value_or(Format::Json);
  const std::string name = format_names[static_cast<std::size_t>(format)];
  if (const auto tiles = requested_outline(call))
    return str::format("{}.outline{}x{}", name, tiles->front(), tiles->size() > 1 ? tiles->back() : 0);
  if (const auto slice = requested_slice(call, array))
    return str::format("{}.{}+{}", name, slice->first, slice->count);
  return format == Format::Json ? "" : name;
}

}  // namespace clserve
