#include "server/http/conditions.hpp"

#include <algorithm>

#include "system/str.hpp"

namespace clserve::http {
namespace {

// Whether a header's list is `*`, or has a tag that `fits`.
bool lists_tag(const std::string& list, const std::function<bool(const Tag&, bool weak)>& fits) {
  return std::ranges::any_of(str::split_trimmed(list, ','), [&](std::string entry) {
    if (entry == "*") return true;
    const bool weak = entry.starts_with("W/");
    if (weak) entry.erase(0, 2);
    std::erase(entry, '"');  // which a shell may have taken already
    const std::size_t slash = entry.find('/');
    return fits({entry.substr(0, slash), slash == std::string::npos ? "" : entry.substr(slash + 1)}, weak);
  });
}

void check_if_match(const Request& request, const std::optional<std::string>& version) {
  if (!request.has_header("If-Match")) return;
  const std::string place = str::quote(request.path);
  if (!version) {
    throw Problem(Code::PreconditionFailed,
                  str::format("If-Match asks for something at {}, but nothing is there. To create it, send "
                              "'If-None-Match: *' instead.",
                              place));
  }
  const std::string list = request.header("If-Match");
  if (lists_tag(list, [&](const Tag& tag, bool weak) { return !weak && tag.version == version; })) return;
  if (lists_tag(list, [&](const Tag& tag, bool) { return tag.version == version; }))
    throw Problem(Code::PreconditionFailed, "A weak tag never meets If-Match. Send it without its 'W/'.");
  throw Problem(
      Code::PreconditionFailed,
      str::format("If-Match does not have the present ETag of {}, so that may have been replaced. GET "
                  "it again, and start from what it holds now.",
                  place));
}

}  // namespace

std::string Tag::text() const {
  return str::format("\"{}{}{}\"", version, variant.empty() ? "" : "/", variant);
}

void check_may_change(const Request& request, const std::optional<std::string>& version) {
  check_if_match(request, version);
  if (!version || !lists_tag(request.header("If-None-Match"),
                             [&](const Tag& tag, bool) { return tag.version == version; }))
    return;
  throw Problem(
      Code::PreconditionFailed,
      str::format("{} exists, and If-None-Match forbids changing it. Use another name, or leave that "
                  "header out if its content may be lost.",
                  str::quote(request.path)));
}

Response tagged_response(const Request& request, const Tag& tag, const std::function<Response()>& content) {
  check_if_match(request, tag.version);
  const bool known = lists_tag(request.header("If-None-Match"),
                               [&](const Tag& held, bool) { return held.text() == tag.text(); });
  Response response = known ? Response{.status = 304} : content();
  response.headers.emplace_back("ETag", tag.text());
  return response;
}

}  // namespace clserve::http
