#include "custom/compiling/compile.hpp"

#include <algorithm>

#include "custom/compiling/options.hpp"
#include "custom/compiling/source.hpp"
#include "custom/compiling/variables.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::size_t longest_log_excerpt = 300;

std::string first_error(const CompilerOutput& output) {
  const auto error = std::ranges::find(output.diagnostics, "error", &Diagnostic::severity);
  if (error != output.diagnostics.end())
    return str::format("{}: {}", to_string(LineMap::Place{error->file, error->line}), error->message);
  // A linker's error has no line, and often follows a heading.
  std::string opening = output.log.substr(0, output.log.find('\n', output.log.find('\n') + 1));
  std::ranges::replace(opening, '\n', ' ');
  return "The compiler says: " + opening;
}

void explain_failed_build(Problem& problem, const Program& program, const LineMap& lines,
                          const DeviceFacts& device) {
  CompilerOutput output = read_build_log(problem.build_log, lines);
  if (!output.log.empty()) {
    problem.detail = "The source does not build. " + first_error(output).substr(0, longest_log_excerpt);
    if (!problem.detail.ends_with('?') && !problem.detail.ends_with('.')) problem.detail += '.';
  }
  problem.detail += sending_hint(program.source);
  if (!device.fp64 && (program.source + program.options).find("double") != std::string::npos) {
    problem.detail += " This device has no fp64, so it cannot build `double`: use `float`.";
  }
  problem.field = problem.opencl_error == "CL_INVALID_BUILD_OPTIONS" ? "options" : "source";
  problem.build_log = std::move(output.log);
  problem.diagnostics = std::move(output.diagnostics);
}

ProgramInfo build_explained(Session& session, const Program& program, const LineMap& lines) {
  try {
    return session.build(program);
  } catch (Problem& problem) {
    if (problem.code == Code::BuildFailed) explain_failed_build(problem, program, lines, session.device());
    throw;
  }
}

CompilerOutput judge_warnings(CompilerOutput output, Warnings wanted) {
  if (wanted == Warnings::Hidden) return {};
  if (wanted == Warnings::Shown || output.diagnostics.empty()) return output;
  for (Diagnostic& diagnostic : output.diagnostics) {
    if (diagnostic.severity == "warning") diagnostic.severity = "error";
  }
  Problem problem(Code::BuildFailed,
                  "The source has warnings, which -Werror makes errors. " +
                      first_error(output).substr(0, longest_log_excerpt),
                  "source");
  problem.build_log = std::move(output.log);
  problem.diagnostics = std::move(output.diagnostics);
  throw problem;
}

Aliases resolve_aliases(Session& session, const Program& program, const std::vector<std::string>& names) {
  if (names.empty()) return {};
  try {
    return read_type_probe(session.build(type_probe(program, names)), names);
  } catch (const Problem& problem) {
    if (problem.code != Code::BuildFailed) throw;
    throw invalid("source",
                  str::format("This driver's compiler would not say what {} stands for. Declare the "
                              "kernel's parameters with OpenCL's own types, such as float or int4.",
                              str::join(names, " or ")));
  }
}

}  // namespace

Compiled compile(Session& session, const Source& source, std::string_view options,
                 const std::vector<Define>& defines) {
  Program program{source.text, build_options(options, defines), true};
  program.single_use = may_keep_variables(program.source, program.options);
  ProgramInfo info = build_explained(session, program, source.lines);
  CompilerOutput output = judge_warnings(read_build_log(info.build_log, source.lines), warnings_in(options));
  return {std::move(program), std::move(output), std::move(info)};
}

std::vector<Signature> signatures_of(const std::vector<const KernelInfo*>& kernels, const Program& program,
                                     Session& session) {
  std::vector<std::string> alias_names;
  for (const KernelInfo* kernel : kernels) collect_alias_names(*kernel, alias_names);
  const Aliases aliases = resolve_aliases(session, program, alias_names);
  std::vector<Signature> signatures;
  signatures.reserve(kernels.size());
  for (const KernelInfo* kernel : kernels)
    signatures.push_back(signature_of(*kernel, aliases, session.device()));
  return signatures;
}

}  // namespace clserve::user_kernel
