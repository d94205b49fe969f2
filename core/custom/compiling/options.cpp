#include "custom/compiling/options.hpp"

#include <algorithm>

#include "custom/compiling/source.hpp"
#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::size_t most_include_folders = 64;

bool has_only_word_letters_and(std::string_view others, std::string_view text) {
  return std::ranges::all_of(
      text, [&](char letter) { return is_word_letter(letter) || others.find(letter) != others.npos; });
}

// NAME, or NAME(a,b).
bool is_macro_name(std::string_view text) {
  const std::string_view name = text.substr(0, text.find('('));
  const std::string_view parameters = text.substr(name.size());
  if (name.empty() || (name[0] >= '0' && name[0] <= '9') || !has_only_word_letters_and("", name))
    return false;
  return parameters.empty() || (parameters.ends_with(')') &&
                                has_only_word_letters_and(",.", parameters.substr(1, parameters.size() - 2)));
}

// Drivers differ in how they read quotes and escapes, and some split at every space. No way of reading
// a value may find another option in it, or a file of options (@file).
bool is_plain_value(std::string_view value) {
  for (std::size_t i = 0; i < value.size(); ++i) {
    const char letter = value[i];
    if (letter < ' ' || letter > '~' || std::string_view("\"'\\@`").find(letter) != value.npos) return false;
    const bool starts_word = i > 0 && value[i - 1] == ' ';
    if (starts_word && letter == '-' && i + 1 < value.size() && value[i + 1] != ' ') return false;
  }
  return true;
}

std::string define_option(std::string_view name, std::optional<std::string_view> value,
                          std::string_view field) {
  if (!is_macro_name(name)) {
    throw invalid(field,
                  str::format("{} is no name for a macro. Write a define like TILE=4.", str::quote(name)));
  }
  if (!value) return str::format("-D{}", name);
  if (!is_plain_value(*value)) {
    throw invalid(field,
                  str::format("The value of {} is {}, which drivers read in different ways. A value may "
                              "hold no quote, backslash, @ or control character, and no further word "
                              "that starts with '-'. Use #define in the source for it.",
                              str::quote(name), str::quote(*value)));
  }
  const std::string_view quote = value->find(' ') == value->npos ? "" : "\"";
  return str::format("-D{}={}{}{}", name, quote, *value, quote);
}

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.starts_with('"') && text.ends_with('"');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

void check_flag(const std::string& word) {
  if (word.starts_with("-cl-") && has_only_word_letters_and("-+=.,", word)) return;
  throw invalid("options",
                str::format("The option {} is not allowed. `options` takes -DNAME=VALUE, -IFOLDER, -cl-*, -w "
                            "and -Werror; a value with spaces goes in double quotes.",
                            str::quote(word)));
}

}  // namespace

std::string build_options(std::string_view options, const std::vector<Define>& defines) {
  std::vector<std::string> accepted;
  const std::vector<std::string> words = str::words(options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "-w" || *word == "-Werror") continue;
    if (word->starts_with("-I")) {
      if (*word == "-I" && word + 1 != words.end()) ++word;
      continue;
    }
    if (!word->starts_with("-D")) {
      check_flag(*word);
      accepted.push_back(*word);
      continue;
    }
    const bool stands_apart = *word == "-D" && word + 1 != words.end();
    const std::string_view define = unquoted(stands_apart ? *++word : std::string_view(*word).substr(2));
    const std::string_view name = define.substr(0, define.find('='));
    if (std::ranges::count(defines, name, &Define::name) != 0) continue;
    std::optional<std::string_view> value;
    if (name.size() < define.size()) value = unquoted(define.substr(name.size() + 1));
    accepted.push_back(define_option(name, value, "options"));
  }
  for (const Define& define : defines) {
    accepted.push_back(define_option(define.name, define.value, "sweep.defines." + define.name));
  }
  return str::join(accepted, " ");
}

std::vector<Define> defines_in(std::string_view options) {
  std::vector<Define> defines;
  for (const std::string& word : str::words(build_options(options, {}))) {
    if (!word.starts_with("-D")) continue;
    const std::size_t equals = word.find('=');
    if (equals == word.npos) {
      defines.push_back({word.substr(2), "1"});
    } else {
      defines.push_back({word.substr(2, equals - 2), std::string(unquoted(word.substr(equals + 1)))});
    }
  }
  return defines;
}

std::vector<std::string> include_folders(std::string_view options) {
  std::vector<std::string> folders;
  const std::vector<std::string> words = str::words(options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with("-I")) continue;
    const bool stands_apart = *word == "-I" && word + 1 != words.end();
    folders.emplace_back(unquoted(stands_apart ? *++word : std::string_view(*word).substr(2)));
  }
  if (folders.size() <= most_include_folders) return folders;
  throw invalid("options", str::format("`options` may have at most {} of -I.", most_include_folders));
}

Warnings warnings_in(std::string_view options) {
  const std::vector<std::string> words = str::words(options);
  if (std::ranges::count(words, "-w") > 0) return Warnings::Hidden;
  return std::ranges::count(words, "-Werror") > 0 ? Warnings::Errors : Warnings::Shown;
}

}  // namespace clserve::user_kernel
