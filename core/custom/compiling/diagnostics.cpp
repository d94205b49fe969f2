#include "custom/compiling/diagnostics.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::size_t most_diagnostics = 100;
constexpr std::size_t longest_message = 1000;  // the log has the rest

struct LogEntry {
  std::string_view file;
  Diagnostic diagnostic;
};

// These three move past what they find, and leave `text` alone otherwise.

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_position(std::string_view& text, std::uint32_t& position) {
  if (!text.starts_with(':')) return false;
  const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), position);
  if (error != std::errc()) return false;
  text.remove_prefix(end - text.data());
  return true;
}

bool take_severity(std::string_view& text, std::string& severity) {
  for (const std::string_view label : {"error: ", "fatal error: ", "warning: ", "note: "}) {
    if (!take_prefix(text, label)) continue;
    severity = label.ends_with("error: ") ? "error" : label.substr(0, label.find(':'));
    return true;
  }
  return false;
}

std::optional<LogEntry> parse_log_line(std::string_view text) {
  LogEntry entry;
  Diagnostic& diagnostic = entry.diagnostic;
  const bool severity_first = take_severity(text, diagnostic.severity);
  entry.file = text.substr(0, text.find(':'));
  text.remove_prefix(entry.file.size());
  if (!take_position(text, diagnostic.line)) return std::nullopt;
  take_position(text, diagnostic.column);
  // Inside a macro, PoCL adds where the macro was defined.
  if (text.starts_with(" <Spelling=") && text.find(">: ") != text.npos)
    text.remove_prefix(text.find(">: ") + 1);
  if (!take_prefix(text, ": ")) return std::nullopt;
  if (!severity_first && !take_severity(text, diagnostic.severity)) return std::nullopt;
  diagnostic.message = str::trim(text).substr(0, longest_message);
  return entry;
}

// Each driver has its own name for the source, so this rules out what is known to be something else.
bool is_users_file(std::string_view file) {
  const bool is_quoted_code = file.find_first_of("\"(") != file.npos && !file.starts_with('/');
  return !is_quoted_code && !file.ends_with(".h") && file != "<command line>" && file != "<built-in>" &&
         file != "<scratch space>";
}

std::vector<LogEntry> users_entries(std::string_view log) {
  std::vector<LogEntry> entries;
  while (!log.empty() && entries.size() < most_diagnostics) {
    const std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(line.size() + 1, log.size()));
    const std::optional<LogEntry> entry = parse_log_line(line);
    if (!entry || !is_users_file(entry->file)) continue;
    const auto repeats = [&found = entry->diagnostic](const LogEntry& earlier) {
      return earlier.diagnostic.line == found.line && earlier.diagnostic.column == found.column &&
             earlier.diagnostic.message == found.message;
    };
    if (std::ranges::none_of(entries, repeats)) entries.push_back(*entry);
  }
  return entries;
}

std::string with_all_replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t found = text.find(from); found != text.npos; found = text.find(from)) {
    replaced.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  return replaced.append(text);
}

// Each "FILE:LINE" of the joined source as the user's file and line.
std::string with_users_lines(std::string_view log, std::string_view file, const LineMap& lines) {
  std::string mapped;
  for (std::size_t found = log.find(file); !file.empty() && found != log.npos; found = log.find(file)) {
    mapped += log.substr(0, found);
    log.remove_prefix(found + file.size());
    std::uint32_t line = 0;
    const bool has_line = take_position(log, line);
    const LineMap::Place place = lines[line];
    mapped += !place.file.empty() ? place.file : file.find('/') == file.npos ? file : "<source>";
    if (has_line) mapped += str::format(":{}", place.line);
  }
  return mapped.append(log);
}

}  // namespace

CompilerOutput read_build_log(std::string_view log, const LineMap& lines) {
  CompilerOutput output{
      with_all_replaced(str::trim(log), "'_cl_", "'")};  // PoCL's prefix for built-in functions
  std::vector<LogEntry> entries = users_entries(output.log);
  for (LogEntry& entry : entries) {
    LineMap::Place place = lines[entry.diagnostic.line];
    entry.diagnostic.file = std::move(place.file);
    entry.diagnostic.line = place.line;
    entry.diagnostic.message = with_users_lines(entry.diagnostic.message, entries[0].file, lines);
    output.diagnostics.push_back(std::move(entry.diagnostic));
  }
  if (!entries.empty()) output.log = with_users_lines(output.log, entries[0].file, lines);
  return output;
}

}  // namespace clserve::user_kernel
