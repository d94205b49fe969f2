#include "custom/compiling/overrides.hpp"

#include <charconv>
#include <map>
#include <set>
#include <utility>

#include "custom/compiling/options.hpp"
#include "custom/compiling/source.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::string_view override_mark = "clserve_override_";

// Without its parameters.
std::string macro_of(const Define& define) { return define.name.substr(0, define.name.find('(')); }

// Those with several values, which neither the source nor another define names.
std::set<std::string> unused_swept_macros(const Sweep& sweep, std::string_view source,
                                          const std::vector<Define>& fixed) {
  std::set<std::string> unnamed;
  for (const std::vector<Define>& alternatives : sweep.defines) {
    if (alternatives.size() > 1) unnamed.insert(macro_of(alternatives.front()));
  }
  const auto strike = [&](const SourceToken& word) { unnamed.erase(word.text); };
  for_each_token(source, strike);
  for (const Define& define : fixed) for_each_token(define.value, strike);
  for (const std::vector<Define>& alternatives : sweep.defines) {
    for (const Define& define : alternatives) for_each_token(define.value, strike);
  }
  return unnamed;
}

}  // namespace

std::vector<Override> find_overrides(std::string_view source, const std::vector<Define>& given) {
  if (given.empty()) return {};
  std::set<std::string> macros;
  for (const Define& define : given) macros.insert(macro_of(define));
  std::vector<Override> overrides;
  std::map<std::string, std::size_t> last_named;
  std::vector<bool> skipped;  // for each open #if, whether it is known to be
  SourceToken directive;      // whose first word comes next
  for_each_token(source, [&](const SourceToken& word) {
    if (word.is_directive) {
      directive = word;
      if (word.text.starts_with("if")) skipped.push_back(false);
      if (word.text.starts_with("el") && !skipped.empty()) skipped.back() = false;
      if (word.text == "endif" && !skipped.empty()) skipped.pop_back();
      return;
    }
    const std::string verb = std::exchange(directive.text, {});
    if (!macros.contains(word.text)) return;
    if (verb != "undef") last_named[word.text] = word.offset;
    if (verb == "ifndef") skipped.back() = true;
    if ((verb == "define" || verb == "undef") && (skipped.empty() || !skipped.back())) {
      overrides.push_back({word.text, verb, directive.line, directive.offset, !skipped.empty()});
    }
  });
  std::erase_if(overrides, [&](const Override& found) { return last_named[found.macro] < found.offset; });
  return overrides;
}

std::string override_probe(std::string_view source, const std::vector<Override>& overrides) {
  std::string probe;
  std::size_t copied = 0;
  for (std::size_t index = 0; index < overrides.size(); ++index) {
    probe += source.substr(copied, overrides[index].offset - copied);
    probe += str::format("#error {}{}\n", override_mark, index);
    copied = overrides[index].offset;
  }
  return probe.append(source.substr(copied)).append("\n\n#error only the preprocessor is asked\n");
}

const Override* first_reached(std::string_view probe_log, const std::vector<Override>& overrides) {
  const std::size_t mark = probe_log.find(override_mark);
  if (mark == probe_log.npos) return nullptr;
  const std::string_view number = probe_log.substr(mark + override_mark.size());
  std::size_t index = overrides.size();
  std::from_chars(number.data(), number.data() + number.size(), index);
  return index < overrides.size() ? &overrides[index] : nullptr;
}

std::string explain(const Override& found, const LineMap& lines, std::string_view given) {
  LineMap::Place place = lines[found.line];
  if (place.file.empty()) place.file = "the source";
  return str::format("{0} has #{1} {2}, which overrides {3}. Remove that line{4}.", to_string(place),
                     found.directive, found.macro, given,
                     found.directive == "define"
                         ? str::format(", or put it between #ifndef {} and #endif", found.macro)
                         : str::format(", and put any #define {0} under #ifndef {0}", found.macro));
}

std::vector<std::string> defines_without_effect(const KernelRequest& kernel, const Source& source) {
  std::vector<std::string> warnings;
  const std::vector<Define> fixed = defines_in(kernel.options);
  std::set<std::string> told;
  for (const Override& found : find_overrides(source.text, fixed)) {
    if (!found.conditional && told.insert(found.macro).second)
      warnings.push_back(explain(found, source.lines, "its value in `options`"));
  }
  if (!kernel.sweep) return warnings;
  for (const std::string& macro : unused_swept_macros(*kernel.sweep, source.text, fixed)) {
    if (kernel.names.contains(macro)) continue;
    warnings.push_back(
        str::format("The source never names {}, so its values in `sweep.defines` probably all give the same "
                    "kernel. Check its spelling.",
                    str::quote(macro)));
  }
  return warnings;
}

}  // namespace clserve::user_kernel
