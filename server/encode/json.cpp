#include "server/encode/json.hpp"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "formats/writer.hpp"
#include "server/settings/machine.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t head_elements = 8;
// Any connection may hold a document of this length.
constexpr std::size_t longest_short_text = 64 * 1024;

// Apart from --max-memory, so that a full daemon can still list what to delete.
Budget& room_for_long_texts() {
  static Budget budget(std::max<std::uint64_t>(usable_memory() / 8, 64 << 20));
  return budget;
}

Sink appending_to(std::string& text) {
  return [&text](std::string_view piece) {
    text += piece;
    return true;
  };
}

}  // namespace

Json::Json() : room_(room_for_long_texts()) {}

void Json::value(std::string_view text) {
  const auto is_plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  if (std::ranges::all_of(text, is_plain)) {  // every key, and most values
    make_room(text.size());
    literal("\"");
    text_.append(text).push_back('"');
  } else {
    make_room(std::strlen("\\u0000") * text.size());
    literal(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
}

void Json::element(DType dtype, const void* bytes) {
  literal("");
  append_json_number(text_, dtype, bytes);
}

void Json::data(const Array& array) {
  literal("");
  if (written_entries(array.shape) <= most_buffered_entries) {
    write_json_data(view_of(array), appending_to(text_));
  } else {
    postponed_.push_back({text_.size(), array});
  }
}

void Json::head(const Array& array) {
  literal("");
  write_json_data(view_of(array, 0, head_elements), appending_to(text_));
}

Json& Json::key(std::string_view name) {
  value(name);
  text_ += ':';
  needs_comma_ = false;
  return *this;
}

http::Response Json::into_response() && {
  text_ += '\n';
  // The HTTP library would copy a body, and the lease must last until it is sent.
  if (postponed_.empty() && text_.size() <= longest_short_text)
    return {.content_type = "application/json", .body = std::move(text_)};
  const auto length = postponed_.empty() ? std::optional(text_.size()) : std::nullopt;
  const auto producer = [json = std::make_shared<const Json>(std::move(*this))](const Sink& sink) {
    const std::string_view text = json->text_;
    std::size_t sent = 0;
    for (const auto& [position, array] : json->postponed_) {
      if (!sink(text.substr(sent, position - sent)) || !write_json_data(view_of(array), sink)) return false;
      sent = position;
    }
    return sink(text.substr(sent));
  };
  return {.content_type = "application/json", .producer = producer, .produced_bytes = length};
}

void Json::literal(std::string_view text) {
  if (needs_comma_) text_ += ',';
  text_ += text;
  needs_comma_ = true;
}

void Json::make_room(std::size_t more) {
  const std::uint64_t size = text_.size() + more;
  if (size <= longest_short_text) return;
  try {
    room_.resize(2 * size);  // a string is copied as it grows
  } catch (const Problem&) {
    throw Problem(
        Code::OutOfMemory,
        "Too many long responses are waiting for their clients. Try again shortly, or ask for less.");
  }
}

void Json::open(char bracket) {
  literal({&bracket, 1});
  needs_comma_ = false;
}

void Json::close(char bracket) {
  text_ += bracket;
  needs_comma_ = true;
}

std::uint64_t written_entries(const Shape& shape) {
  return count_of({shape.begin(), std::ranges::find(shape, 0U)});
}

}  // namespace clserve
