#include "custom/sanitize/reports.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::size_t longest_report_line = 1000;

// Empty without the label.
std::string_view text_after(std::string_view text, std::string_view label) {
  const std::size_t found = text.find(label);
  return found == text.npos ? std::string_view() : text.substr(found + label.size());
}

std::uint64_t number_after(std::string_view text, std::string_view label, int base = 10) {
  text = text_after(text, label);
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

Report report_headed(std::string_view heading) {
  Report report{.heading = std::string(heading), .sites = {{}}};
  for (const char* space : {"global", "constant", "local", "private"}) {
    if (heading.find(str::format(" {} memory address", space)) != heading.npos) report.space = space;
  }
  report.address = number_after(heading, "address 0x", 16);
  report.bytes = number_after(heading, "of size ");
  if (heading.starts_with("Invalid ") && report.bytes > 0) report.kind = Report::Kind::Stray;
  if (heading.find(" data race ") != heading.npos) report.kind = Report::Kind::Race;
  if (heading.starts_with("Work-group divergence")) report.kind = Report::Kind::Divergence;
  if (heading.starts_with("OCLGRIND FATAL ERROR")) report.kind = Report::Kind::Fatal;
  return report;
}

void add_detail(Report& report, std::string_view indented) {
  const std::string_view line = str::trim(indented);
  if (line.starts_with("Second entity:") || line.starts_with("Previous work-items"))
    report.sites.emplace_back();
  Report::Site& site = report.sites.back();
  if (indented.starts_with("\t ")) {  // an instruction, and later its line of source
    if (site.instruction.empty() && site.line == 0) site.instruction = line;
  } else if (line.starts_with("Kernel:")) {
    report.kernel = str::trim(text_after(line, "Kernel:"));
  } else if (line.starts_with("Only ")) {
    report.remark = line.substr(0, line.find(" work-items"));
  } else if (line.starts_with("At line ") && line.ends_with("input.cl:")) {
    site.line = number_after(line, "At line ");
    site.column = number_after(line, "(column ");
  } else if (const std::size_t id = line.find("Global("); id != line.npos) {
    const std::string_view ids = line.substr(id);
    site.work_item = {number_after(ids, "("), number_after(ids, ","),
                      number_after(text_after(ids, ","), ",")};
  }
}

}  // namespace

std::vector<Report> ReportReader::read(std::string_view text) {
  std::vector<Report> whole;
  if (text.empty() && unfinished_line_.empty()) close(whole);
  while (!text.empty()) {
    const std::size_t end = text.find('\n');
    unfinished_line_ += text.substr(0, std::min(end, longest_report_line - unfinished_line_.size()));
    if (end == text.npos) break;
    add_line(std::exchange(unfinished_line_, {}), whole);
    text.remove_prefix(end + 1);
  }
  return whole;
}

void ReportReader::add_line(std::string_view line, std::vector<Report>& whole) {
  if (line.empty()) return;
  if (open_ && open_->kind == Report::Kind::Fatal && open_->remark.empty()) {
    open_->remark = str::trim(line);
  } else if (line.starts_with('\t')) {
    if (open_) add_detail(*open_, line);
  } else {
    close(whole);
    open_ = report_headed(line);
  }
}

void ReportReader::close(std::vector<Report>& whole) {
  if (open_ && open_->kind == Report::Kind::Race) {
    std::ranges::sort(open_->sites, {}, [](const Report::Site& site) {
      return std::tuple(site.line, site.column, site.work_item);
    });
  }
  if (open_ && (!open_->kernel.empty() || open_->kind == Report::Kind::Fatal))
    whole.push_back(std::move(*open_));
  open_.reset();
}

}  // namespace clserve::user_kernel
