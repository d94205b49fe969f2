#include "server/http/form.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve::http {
namespace {

constexpr std::size_t longest_part_head = 8192;
constexpr std::size_t longest_boundary = 200;
constexpr std::size_t longest_step = 64 * 1024;  // bounds what each stalled upload holds

Problem broken_form(std::string_view fault) {
  return {Code::Malformed, str::format("The form {}. Let your HTTP client write both the body and the "
                                       "Content-Type with its boundary, as curl -F does.",
                                       fault)};
}

// The parameters of a header such as `form-data; name="a"; filename=b`, by their names in lower case.
std::map<std::string, std::string> header_parameters(std::string_view header) {
  std::vector<std::string> entries(1);
  bool quoted = false;
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (quoted && header.substr(i, 2) == "\\\"") {
      entries.back() += header[++i];
    } else if (header[i] == '"') {
      quoted = !quoted;
    } else if (header[i] == ';' && !quoted) {
      entries.emplace_back();
    } else {
      entries.back() += header[i];
    }
  }
  std::map<std::string, std::string> parameters;
  for (const std::string_view entry : entries) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    parameters.emplace(str::lowercase(str::trim(entry.substr(0, equals))),
                       str::trim(entry.substr(equals + 1)));
  }
  return parameters;
}

std::map<std::string, std::string> disposition_of(std::string_view part_head) {
  std::map<std::string, std::string> disposition;
  bool is_nested = false;
  for (const std::string& line : str::split_trimmed(part_head, '\n')) {
    const std::string lower = str::lowercase(line);
    if (lower.starts_with("content-disposition:")) disposition = header_parameters(line);
    is_nested |= lower.starts_with("content-type:") && lower.find("multipart/mixed") != std::string::npos;
    if (lower.starts_with("content-transfer-encoding:") && !lower.ends_with("binary") &&
        !lower.ends_with("bit")) {
      throw broken_form("has a part with a Content-Transfer-Encoding, where plain bytes are needed");
    }
  }
  if (!is_nested) return disposition;
  const std::string& name = disposition["name"];
  throw invalid(
      name,
      str::format(
          "The part {} holds a nested form, not its value: curl -F takes a value that starts with '(' for "
          "one, and never sends it. Use --form-string in place of -F for this field.",
          str::quote(name)));
}

}  // namespace

bool is_form(std::string_view content_type) {
  return str::lowercase(content_type).starts_with("multipart/form-data");
}

FormSplitter::FormSplitter(std::string_view content_type, OnPart on_part, OnContent on_content)
    : on_part_(std::move(on_part)), on_content_(std::move(on_content)) {
  const std::string boundary = header_parameters(content_type)["boundary"];
  if (boundary.empty() || boundary.size() > longest_boundary) throw broken_form("has no usable boundary");
  delimiter_ = "\r\n--" + boundary;
}

void FormSplitter::append(std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size() && place_ != Place::Epilogue; at += longest_step) {
    pending_ += bytes.substr(at, longest_step);
    std::string_view rest = pending_;
    while (place_ == Place::Head ? read_head(rest) : read_content(rest)) continue;
    pending_.erase(0, pending_.size() - rest.size());
  }
}

void FormSplitter::finish() const {
  if (place_ == Place::Preamble) throw broken_form("does not have the boundary that its Content-Type names");
  if (place_ != Place::Epilogue) throw broken_form("ends before its last boundary");
}

bool FormSplitter::read_content(std::string_view& rest) {
  // Unlike string_view::find, memmem stays quick on any content.
  const auto* found =
      static_cast<const char*>(::memmem(rest.data(), rest.size(), delimiter_.data(), delimiter_.size()));
  // The last bytes may be the start of a delimiter.
  const std::size_t end = found ? static_cast<std::size_t>(found - rest.data())
                                : rest.size() - std::min(rest.size(), delimiter_.size());
  const std::size_t start = std::min(to_skip_, end);
  to_skip_ -= start;
  if (place_ == Place::Content && start < end) on_content_(rest.substr(start, end - start));
  rest.remove_prefix(end);
  if (!found) return false;
  rest.remove_prefix(delimiter_.size());
  place_ = Place::Head;
  return true;
}

bool FormSplitter::read_head(std::string_view& rest) {
  if (rest.starts_with("--")) {
    place_ = Place::Epilogue;
    return false;
  }
  const std::size_t end = rest.substr(0, longest_part_head).find("\r\n\r\n");
  if (end == std::string_view::npos) {
    if (rest.size() >= longest_part_head) throw broken_form("has a part whose headers do not end");
    return false;
  }
  if (!str::trim(rest.substr(0, rest.find('\r'))).empty())
    throw broken_form("has its boundary inside a part");
  auto disposition = disposition_of(rest.substr(0, end));
  on_part_(disposition["name"], disposition[disposition.contains("filename") ? "filename" : "filename*"]);
  // In a part without content, the blank line's end may already belong to the next delimiter.
  rest.remove_prefix(end + 2);
  to_skip_ = 2;
  place_ = Place::Content;
  return true;
}

}  // namespace clserve::http
