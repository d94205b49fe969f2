#include "server/settings/settings.hpp"

#include <toml++/toml.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "model/problem.hpp"
#include "server/settings/machine.hpp"
#include "server/settings/parse.hpp"
#include "server/settings/setting_table.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// A setting as one source gave it.
struct Given {
  const Setting* setting;
  std::string label;  // as the user wrote it, and where
  std::vector<std::string> texts;
};
using SettingSource = std::vector<Given>;

Problem unknown_setting(std::string_view label, std::string_view name,
                        const std::vector<std::string>& known) {
  return invalid("", str::format("{} is unknown.{} See clserve --help.", label,
                                 str::suggestion(str::nearest(name, known))));
}

// `spell` gives a setting's name as this source writes it.
template <class Spell>
const Setting& find_setting(const std::string& name, const std::string& label, Spell spell,
                            std::vector<std::string> known = {}) {
  for (const Setting& setting : setting_table()) {
    known.push_back(std::invoke(spell, setting));
    if (known.back() == name) return setting;
  }
  throw unknown_setting(label, name, known);
}

std::string toml_text(const toml::node& node, const Given& given) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return str::format("{}", real->get());
  if (given.setting->kind != Setting::Kind::Switch) {
    throw invalid("", given.label + " must be a number, or text in quotes.");
  }
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  throw invalid("", given.label + " must be true or false.");
}

toml::table parse_toml(const std::string& path) {
  try {
    return toml::parse(read_text_file(path, "--config"));
  } catch (const toml::parse_error& error) {
    throw invalid("",
                  str::format("{} is not valid TOML at line {}: {}. Write each setting as name = value, with "
                              "text and sizes in straight quotes: max_body = \"1GiB\".",
                              path, error.source().begin.line, error.description()));
  }
}

SettingSource from_toml(const std::string& path) {
  SettingSource source;
  for (const auto& [key, node] : parse_toml(path)) {
    const std::string name(key.str());
    const std::string label = str::format("{} ({}, line {})", name, path, key.source().begin.line);
    if (node.is_table()) throw invalid("", label + " is a section. Put every setting at the top, in none.");
    Given given{&find_setting(name, label, &Setting::name), label};
    if (node.is_array() && given.setting->kind == Setting::Kind::List) {
      for (const toml::node& entry : *node.as_array()) given.texts.push_back(toml_text(entry, given));
    } else {
      given.texts.push_back(toml_text(node, given));
    }
    source.push_back(std::move(given));
  }
  return source;
}

// Kubernetes describes a service called clserve in variables of our prefix, CLSERVE_PORT included.
bool is_service_link(std::string_view name, std::string_view value) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return has("_SERVICE_HOST") || has("_SERVICE_PORT") ||
         (has("_PORT") && (has("_TCP") || value.starts_with("tcp://")));
}

SettingSource from_environment() {
  const std::vector<std::string> others{"CLSERVE_CONFIG", "CLSERVE_URL"};  // the latter is for clients
  SettingSource source;
  for (char** entry = environ; *entry; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!name.starts_with("CLSERVE_")) continue;
    const std::string value(str::trim(environment(name.c_str())));
    if (std::ranges::count(others, name) > 0 || is_service_link(name, value)) continue;
    const Setting& setting = find_setting(name, name, &Setting::variable, others);
    if (value.empty()) continue;  // how compose files and unit files leave one unset
    source.push_back(
        {&setting, name,
         setting.kind == Setting::Kind::List ? str::split_trimmed(value, ',') : std::vector{value}});
  }
  return source;
}

void declare_flags(CLI::App& app) {
  for (const Setting& setting : setting_table()) {
    const std::string help =
        setting.help + (setting.fallback.empty() ? "" : " (default: " + setting.fallback + ")");
    CLI::Option* option = setting.kind == Setting::Kind::Switch
                              ? app.add_flag(setting.flag(), help)
                              : app.add_option(setting.flag(), help)->type_name(setting.placeholder);
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

SettingSource from_flags(const CLI::App& app) {
  std::vector<std::string> known{"doctor", "--config", "--help", "--version"};
  SettingSource source;
  for (const Setting& setting : setting_table()) {
    known.push_back(setting.flag());
    const CLI::Option& option = *app.get_option(setting.flag());
    if (option.count() > 0) source.push_back({&setting, setting.flag(), option.results()});
  }
  if (const std::vector<std::string> extras = app.remaining(true); !extras.empty()) {
    const std::string name = extras.front().substr(0, extras.front().find('='));
    if (name == "--json") throw invalid("", "--json goes after doctor: clserve doctor --json.");
    throw unknown_setting(name, name, known);
  }
  return source;
}

void apply_source(const SettingSource& source, Settings& settings) {
  Settings alone;
  for (const Given& given : source) {
    try {
      given.setting->assign(settings, given.texts);
      given.setting->assign(alone, given.texts);
    } catch (const Problem& problem) {
      throw invalid("", given.label + " " + problem.detail);
    }
  }
  // These three answer one question, so a source that sets one overrules the earlier sources' others.
  const int answers = !alone.token.empty() + !alone.token_file.empty() + alone.no_auth;
  if (answers > 1) throw invalid("", "--token, --token-file and --no-auth exclude each other. Set only one.");
  if (answers == 0) return;
  settings.token = alone.token;
  settings.token_file = alone.token_file;
  settings.no_auth = alone.no_auth;
}

}  // namespace

Invocation read_invocation(int argc, const char* const* argv) {
  using Command = Invocation::Command;
  CLI::App app("Serves this machine's OpenCL devices over HTTP.", "clserve");
  app.allow_extras()->fallthrough();
  app.footer(
      "A setting comes from its flag (--max-body), else its variable (CLSERVE_MAX_BODY), else the\n"
      "--config file (max_body = \"1GiB\").");
  app.set_version_flag("--version", "clserve " CLSERVE_VERSION);
  std::string config = environment("CLSERVE_CONFIG");
  app.add_option("--config", config, "A TOML file of settings")->type_name("FILE");
  declare_flags(app);
  CLI::App* doctor = app.add_subcommand("doctor", "Diagnose the OpenCL set-up; exits 0 only if a kernel ran");
  const CLI::Option* as_json = doctor->add_flag("--json")->description("Print the findings as JSON");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return {Command::Print, {}, app.help()};
  } catch (const CLI::CallForVersion&) {
    return {Command::Print, {}, app.version() + "\n"};
  } catch (const CLI::ParseError& error) {
    throw invalid("", std::string(error.what()) + ". See clserve --help.");
  }

  const SettingSource flags = from_flags(app);
  Settings settings = default_settings();
  if (!config.empty()) apply_source(from_toml(config), settings);
  apply_source(from_environment(), settings);
  apply_source(flags, settings);
  if (settings.max_body == 0) settings.max_body = default_max_body(settings);
  if (settings.no_auth && !settings.tokens.empty())
    throw invalid("", "--tokens and --no-auth exclude each other. Set only one.");
  settings.config = config;
  if (settings.no_sandbox && settings.require_sandbox)
    throw invalid("", "--no-sandbox and --require-sandbox exclude each other. Set only one.");
  if (!doctor->parsed()) return {Command::Serve, settings};
  return {as_json->count() > 0 ? Command::DoctorAsJson : Command::Doctor, settings};
}

}  // namespace clserve
