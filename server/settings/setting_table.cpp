#include "server/settings/setting_table.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "model/problem.hpp"
#include "server/access/access.hpp"
#include "server/settings/machine.hpp"
#include "server/settings/parse.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t largest_default_body = std::uint64_t{8} << 30;

Problem must_be(std::string_view wanted, std::string_view text) {
  return invalid("", str::format("must be {}, not {}.", wanted, str::quote(text)));
}

std::string as_given(const std::string& text) { return text; }

std::string as_host(const std::string& text) {
  if (text.empty()) throw must_be("an address or a name of this machine", text);
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

// No shell expands a tilde in a file, in a variable, or after `--flag=`.
std::string as_path(const std::string& text) {
  return text.starts_with("~/") ? environment("HOME") + text.substr(1) : text;
}

std::string as_folder(const std::string& text) {
  std::string path = as_path(text);
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::string as_existing_path(const std::string& text) {
  std::string path = as_path(text);
  if (::access(path.c_str(), F_OK) != 0) throw must_be("a file or a folder that exists", text);
  return path;
}

std::string as_token(const std::string& text) {
  if (!is_token(text))
    throw invalid("", "must be one or more ASCII letters, digits and punctuation, without spaces.");
  return text;
}

auto as_count(std::uint64_t least, std::uint64_t most) {
  return [=](const std::string& text) {
    const auto count = parse_count(text);
    if (count && *count >= least && *count <= most) return *count;
    throw must_be(str::format("a whole number from {} to {}", least, most), text);
  };
}

std::uint64_t as_size(const std::string& text) {
  if (const auto bytes = parse_size(text); bytes && *bytes > 0) return *bytes;
  throw must_be("a size above 0, such as 512MiB, 1.5GB or 4096", text);
}

Seconds as_seconds(const std::string& text) {
  if (const auto number = parse_decimal(text); number && *number > 0 && *number <= 1e6)
    return Seconds(*number);
  throw must_be("a number of seconds above 0 and up to 1000000", text);
}

bool as_switch(const std::string& text) {
  const std::string word = str::lowercase(text);
  if (word == "true" || word == "1" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "0" || word == "no" || word == "off") return false;
  throw must_be("true or false", text);
}

log::Level as_level(const std::string& text) {
  using enum log::Level;
  const std::map<std::string, log::Level> levels{{"debug", Debug},  {"info", Info},   {"warning", Warning},
                                                 {"warn", Warning}, {"error", Error}, {"off", Off}};
  if (const auto found = levels.find(str::lowercase(text)); found != levels.end()) return found->second;
  throw must_be("debug, info, warning, error or off", text);
}

std::string as_host_name(const std::string& text) {
  if (text.empty() || text.find_first_of("/* ") != std::string::npos) {
    throw must_be("one host's name, such as gpu.example.org", text);
  }
  return host_name_of(text);
}

std::string as_origin(const std::string& text) {
  if (const auto origin = normal_origin(text)) return *origin;
  throw must_be("one site's scheme, host and port, such as http://localhost:3000", text);
}

std::string as_variable_name(const std::string& text) {
  std::string name = text.substr(0, text.find('='));  // a value may be a secret
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (name.empty() || !std::ranges::all_of(name, fits)) throw must_be("one variable's name", name);
  if (name != text) {
    throw invalid("", str::format("takes only the name, {}. Set its value in clserve's environment.", name));
  }
  if (name.starts_with("CLSERVE_")) {
    throw invalid("",
                  str::format("cannot name {}: clserve's own settings stay away from users' kernels.", name));
  }
  return name;
}

// Of a flag that is given twice, the last counts.
template <class Member, class Parse>
auto into(Member Settings::*member, Parse parse) {
  return [=](Settings& settings, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) settings.*member = static_cast<Member>(parse(text));
  };
}

auto into_list(std::vector<std::string> Settings::*member, std::string (*parse)(const std::string&)) {
  return [=](Settings& settings, const std::vector<std::string>& texts) {
    (settings.*member).clear();
    for (const std::string& text : texts) (settings.*member).push_back(parse(text));
  };
}

}  // namespace

const std::vector<Setting>& setting_table() {
  using enum Setting::Kind;
  static const std::vector<Setting> table{
      {"host", "ADDRESS", "127.0.0.1", "Where to listen; 0.0.0.0 opens it to the network",
       into(&Settings::host, as_host)},
      {"port", "PORT", "8642", "0 picks a free one", into(&Settings::port, as_count(0, 65535))},
      {"device", "DEVICE", "",
       "An id, gpu, cpu, or part of a name (default: the first working GPU, else any)",
       into(&Settings::device, as_given)},
      {"cache_dir", "FOLDER", "", "For built programs and tuning (default: $XDG_CACHE_HOME/clserve)",
       into(&Settings::cache_dir, as_path)},
      {"data_dir", "FOLDER", "",
       "Keeps stored arrays as files, which outlast the daemon (default: in memory)",
       into(&Settings::data_dir, as_folder)},
      {"token", "TOKEN", "", "The bearer token that clients must send", into(&Settings::token, as_token)},
      {"token_file", "FILE", "", "A file that holds the token", into(&Settings::token_file, as_path)},
      {"tokens", "FILE", "", "Lines of ROLE TOKEN [LABEL]; read again on SIGHUP",
       into(&Settings::tokens, as_path)},
      {"no_auth", "", "", "Ask for no token, even on the network", into(&Settings::no_auth, as_switch),
       Switch},
      {"allow_host", "NAME", "", "A further Host name to answer to; repeatable",
       into_list(&Settings::allowed_hosts, as_host_name), List},
      {"allow_origin", "ORIGIN", "", "A site whose pages may call the API; repeatable",
       into_list(&Settings::allowed_origins, as_origin), List},
      {"no_kernels", "", "", "Refuse users' own kernels", into(&Settings::no_kernels, as_switch), Switch},
      {"no_sandbox", "", "", "Run users' kernels with no sandbox", into(&Settings::no_sandbox, as_switch),
       Switch},
      {"require_sandbox", "", "", "Refuse users' kernels where they could reach files or the network",
       into(&Settings::require_sandbox, as_switch), Switch},
      {"sandbox_allow", "PATH", "", "A further file or folder that a driver may read and write; repeatable",
       into_list(&Settings::sandbox_allow, as_existing_path), List},
      {"max_body", "SIZE", "",
       "The largest request (default: 8GiB; without --data-dir at most a quarter of memory)",
       into(&Settings::max_body, as_size)},
      {"max_memory", "SIZE", "", "For arrays, uploads and results together (default: half of memory)",
       into(&Settings::max_memory, as_size)},
      {"max_queue", "JOBS", "1024", "Waiting jobs per device",
       into(&Settings::max_queue, as_count(0, 1000000))},
      {"timeout", "SECONDS", "30", "The longest build or launch", into(&Settings::timeout, as_seconds)},
      {"client_timeout", "SECONDS", "30", "The longest wait for an idle or slow client",
       into(&Settings::client_timeout, as_seconds)},
      {"opencl_library", "FILE", "", "A driver to load directly, such as libmali.so (default: search)",
       into(&Settings::opencl_library, as_path)},
      {"driver_env", "NAME", "", "A further variable that reaches the driver; repeatable",
       into_list(&Settings::driver_env, as_variable_name), List},
      {"log_level", "LEVEL", "info", "debug, info, warning, error or off",
       into(&Settings::log_level, as_level)},
  };
  return table;
}

std::string Setting::flag() const {
  std::string text = "--" + name;
  std::ranges::replace(text, '_', '-');
  return text;
}

std::string Setting::variable() const {
  std::string text = "CLSERVE_";
  for (const char letter : name) text += static_cast<char>(std::toupper(letter));
  return text;
}

std::uint64_t default_max_body(const Settings& settings) {
  return settings.data_dir.empty() ? std::min(usable_memory() / 4, largest_default_body)
                                   : largest_default_body;
}

Settings default_settings() {
  Settings settings;
  for (const Setting& setting : setting_table()) {
    if (!setting.fallback.empty()) setting.assign(settings, {setting.fallback});
  }
  settings.max_memory = usable_memory() / 2;
  settings.cache_dir = own_folder("XDG_CACHE_HOME", ".cache");
  return settings;
}

}  // namespace clserve
