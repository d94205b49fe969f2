#include "custom/sanitize/faults.hpp"

#include <algorithm>

#include "custom/compiling/source.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

using Site = Report::Site;

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
bool is_plain_read(const Site& site) { return mentions(site.instruction, "= load "); }
bool is_on_image(const Site& site) { return mentions(site.instruction, "_image"); }

std::string_view verb_of(const Site& site) {
  if (is_plain_read(site) || mentions(site.instruction, "vload")) return "reads";
  if (site.instruction.starts_with("store ") || mentions(site.instruction, "vstore") ||
      mentions(site.instruction, "write_image"))
    return "writes";
  return mentions(site.instruction, "atom") ? "atomically updates" : "uses";
}

std::string counted_bytes(std::uint64_t bytes) {
  return str::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
}

// The name that the site's expression starts from. A read's column is at its start, a write's at its
// operator, and an image's at its function.
std::string name_at(const std::string& source, const Site& site) {
  std::vector<SourceToken> tokens;
  for_each_token(source, [&](const SourceToken& token) {
    if (token.line == site.line) tokens.push_back(token);
  });
  if (tokens.empty()) return {};
  const std::size_t offset = source.find_last_of("\r\n", tokens.front().offset) + site.column;
  auto token = std::ranges::find(tokens, offset, &SourceToken::offset);
  if (token == tokens.end()) return {};
  if (is_on_image(site)) return tokens.end() - token > 2 ? token[2].text : "";
  if (is_word_letter(token->text.front())) return token->text;
  for (int depth = 0; token != tokens.begin();) {
    const std::string& text = (--token)->text;
    depth += (text == "]") - (text == "[");
    if (text == "[" && depth == 0 && token != tokens.begin() && token[-1].text != "]") return token[-1].text;
  }
  return {};
}

// The memory that a report is about.
struct Target {
  std::string name;   // as a sentence has it
  std::string field;  // if it is an argument's
  std::optional<std::int64_t> offset;
  std::optional<std::uint64_t> bytes;
};

struct Address {
  std::uint64_t number = 0;
  std::uint64_t start = 0;
  std::int64_t offset = 0;
};

class FaultWriter {
 public:
  explicit FaultWriter(const FaultyLaunch& faulty)
      : faulty_(faulty),
        launch_(faulty.launch),
        call_(*std::ranges::find_if(faulty.built.calls, [&](const Call& call) {
          return call.step == launch_.step && call.signature.driver_name == launch_.kernel;
        })) {}

  Problem write(const std::vector<Report>& reports) {
    Problem problem(Code::KernelFault, "");
    for (Report report : reports) {
      if (report.kind == Report::Kind::Race) add_global_offset(report);
      const Target target = target_of(report);
      const Site& site = report.sites.back();
      const std::string message = message_for(report, target);
      problem.diagnostics.push_back(diagnostic_at(site, "error", message));
      if (report.sites.size() > 1 && report.sites[0].line != site.line && report.sites[0].line != 0)
        problem.diagnostics.push_back(diagnostic_at(report.sites[0], "note", "The other work-item is here."));
      if (!problem.detail.empty()) continue;
      problem.field = target.field.empty() ? "source" : target.field;
      problem.detail = str::format("{}{} {}", site.line == 0 ? "" : to_string(place_of(site)) + ": ", message,
                                   advice_for(report));
    }
    problem.detail = std::string(str::trim(problem.detail)) + circumstances();
    if (reports.size() > 1) problem.detail += str::format(" `diagnostics` has {} more.", reports.size() - 1);
    return problem;
  }

 private:
  // Oclgrind leaves the global offset out of a race's work-item ids.
  void add_global_offset(Report& report) const {
    for (Site& site : report.sites) {
      for (std::size_t axis = 0; site.work_item && axis < launch_.offset.size(); ++axis)
        site.work_item->at(axis) += launch_.offset[axis];
    }
  }

  LineMap::Place place_of(const Site& site) const { return faulty_.built.source.lines[site.line]; }

  Diagnostic diagnostic_at(const Site& site, const char* severity, std::string message) const {
    return {place_of(site).line, site.column, severity, std::move(message), place_of(site).file};
  }

  std::string who(const Site& site) const {
    if (!site.work_item) return "a work-group's copy";
    std::vector<std::string> ids;
    for (std::size_t axis = 0; axis < launch_.global.size(); ++axis)
      ids.push_back(std::to_string(site.work_item->at(axis)));
    return "work-item " + (ids.size() == 1 ? ids.front() : "(" + str::join(ids) + ")");
  }

  // An address is a buffer's number, and an offset in its low bits. A negative offset borrows from the
  // number.
  Address split(const Report& report) const {
    const unsigned bits =
        faulty_.built.session.device().address_bits / 4 * (report.space == "private" ? 2 : 3);
    const std::uint64_t buffer = (report.address + (std::uint64_t{1} << (bits - 1))) >> bits;
    return {buffer, buffer << bits, static_cast<std::int64_t>(report.address - (buffer << bits))};
  }

  Target parameter(std::size_t position, std::optional<std::int64_t> offset,
                   std::optional<std::uint64_t> bytes) const {
    const Passing passing = call_.passing(position);
    return {"`" + (passing.parameter ? passing.parameter->name : passing.spec.field) + "`",
            passing.spec.field, offset, bytes};
  }

  Target target_of(const Report& report) const {
    if (report.space.empty()) return {};
    const auto [number, start, offset] = split(report);
    if (start == 0) return {"a null pointer"};
    const Site& site = report.sites.back();
    const std::string name = name_at(faulty_.built.source.text, site);
    std::uint64_t locals = 0;
    for (std::size_t position = 0; position < launch_.arguments.size(); ++position) {
      const Parameter* declared = call_.passing(position).parameter;
      const bool is_named = declared && declared->name == name;
      if (const auto* local = std::get_if<LocalArgument>(&launch_.arguments[position])) {
        // Local arguments are numbered in their order, but among the kernel's own arrays in any way.
        const bool is_next = ++locals == number;
        if (report.space == "local" && (call_.signature.kernel.local_memory == 0 ? is_next : is_named))
          return parameter(position, offset, local->bytes);
      }
      const auto* buffer = std::get_if<BufferArgument>(&launch_.arguments[position]);
      if (!buffer || report.space == "local" || report.space == "private") continue;
      const auto located = faulty_.buffers.find(buffer->index);
      if (located == faulty_.buffers.end() ? is_named && is_on_image(site) : located->second.address == start)
        return parameter(
            position, offset,
            located == faulty_.buffers.end() ? std::nullopt : std::optional(located->second.bytes));
    }
    if (is_on_image(site)) return {"an image", "", offset};
    if (report.space == "local" || report.space == "private")
      return {str::format("a {} array", report.space), "", offset};
    return {"memory that is no argument's"};
  }

  std::string message_for(const Report& report, const Target& target) const {
    const Site& site = report.sites.back();
    const Site& other = report.sites.front();
    const std::string at_byte = target.offset ? str::format("byte {} of ", *target.offset) : "";
    switch (report.kind) {
      case Report::Kind::Stray: {
        const bool reads = report.heading.starts_with("Invalid read");
        return str::format("A stray {}: {} {} {} at {}{}{}.", reads ? "read" : "write", who(site),
                           reads ? "reads" : "writes", counted_bytes(report.bytes), at_byte, target.name,
                           target.bytes ? ", which has " + counted_bytes(*target.bytes) : "");
      }
      case Report::Kind::Race:
        return str::format("A data race: {} {} {}{}, which {} {}{}.", who(site), verb_of(site), at_byte,
                           target.name, who(other), verb_of(other), elsewhere(other, site));
      case Report::Kind::Divergence: {
        const char* what = mentions(report.heading, "barrier") ? "barrier" : "copy";
        if (report.remark.empty())
          return str::format("A divergent {}: {} does not come to this one, but to another{}.", what,
                             who(other), elsewhere(other, site));
        return str::format("A divergent {}: {} work-items of a group come to it.", what,
                           str::lowercase(report.remark));
      }
      case Report::Kind::Other:
      case Report::Kind::Fatal: break;
    }
    return str::format("Oclgrind says{}: {}.", site.work_item ? " of " + who(site) : "", report.heading);
  }

  std::string elsewhere(const Site& other, const Site& site) const {
    if (other.line == 0) return "";
    return other.line == site.line ? " on the same line" : " at l" + to_string(place_of(other)).substr(1);
  }

  static std::string advice_for(const Report& report) {
    if (report.kind == Report::Kind::Divergence)
      return "Every work-item of a group must come to the same ones: move it out of the branch, and return "
             "only after it.";
    if (report.kind == Report::Kind::Other) return {};
    if (report.kind != Report::Kind::Race)
      return "Check the index, and that work-items beyond the data do nothing.";
    if (report.space == "local") return "Put a barrier(CLK_LOCAL_MEM_FENCE) between the two, or use atomics.";
    return "Give each work-item an element of its own, or use atomics. A barrier(CLK_GLOBAL_MEM_FENCE) "
           "orders only one work-group.";
  }

  std::string circumstances() const {
    std::vector<std::string> facts{"global " + clserve::to_string(launch_.global),
                                   "local " + clserve::to_string(launch_.local)};
    for (const Define& define : faulty_.built.defines) facts.push_back(define.name + "=" + define.value);
    return str::format(" The launch had {}.", str::join(facts));
  }

  const FaultyLaunch& faulty_;
  const Launch& launch_;
  const Call& call_;
};

}  // namespace

bool is_harmless(const Report& report) {
  return report.kind == Report::Kind::Race && std::ranges::any_of(report.sites, is_plain_read) &&
         std::ranges::any_of(report.sites,
                             [](const Site& site) { return mentions(site.instruction, "_cmpxchg"); });
}

Problem fault_of(const std::vector<Report>& reports, const FaultyLaunch& faulty) {
  return FaultWriter(faulty).write(reports);
}

}  // namespace clserve::user_kernel
