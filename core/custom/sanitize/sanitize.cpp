#include "custom/sanitize/sanitize.hpp"

#include <algorithm>

#include "custom/sanitize/faults.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::size_t most_faults = 20;
constexpr Seconds wait_for_further_faults{1};
constexpr std::uint64_t usual_group_size = 64;

// Reports name addresses, which OpenCL keeps from the host. So this reads just past a buffer, to be reported.
constexpr const char* locator = "clserve_locate";
constexpr const char* locator_source =
    "kernel void clserve_locate(global volatile uchar* buffer, ulong past) { uchar byte = buffer[past]; }\n";

std::uint64_t allocated_for(std::uint64_t bytes) { return std::max<std::uint64_t>(bytes, 1); }

bool have_same_places(const Report& left, const Report& right) {
  const auto place = [](const Report::Site& site) { return std::pair(site.line, site.column); };
  return std::ranges::is_permutation(left.sites, right.sites, {}, place, place);
}

Problem unsupported_by_oclgrind(const Report& fatal) {
  return invalid("sanitize",
                 str::format("Oclgrind cannot run this source, which may be right all the same: {}. Write "
                             "that another way, or leave out `sanitize`.",
                             fatal.remark));
}

class OclgrindInspector final : public Inspector {
 public:
  explicit OclgrindInspector(const Built& built) : built_(built) {}

  void begin(const Plan& plan) override {
    plan_ = &plan;
    reader_ = {};
    faults_.clear();
    buffers_located_ = 0;
    deadline_.reset();
  }

  bool read(std::string_view written) override {
    for (Report& report : reader_.read(written)) {
      if (report.kernel == locator) {
        locate(report);
      } else if (!is_harmless(report)) {
        note(std::move(report));
      }
    }
    return faults_.size() == most_faults || (deadline_ && Clock::now() > *deadline_);
  }

  void end() override {
    read({});
    if (faults_.empty()) return;
    if (faults_.front().kind == Report::Kind::Fatal || plan_->launches.empty())
      throw unsupported_by_oclgrind(faults_.front());
    std::erase_if(faults_, [](const Report& report) { return report.kind == Report::Kind::Fatal; });
    throw fault_of(faults_, {built_, plan_->launches.front(), buffers_});
  }

 private:
  void locate(const Report& report) {
    if (buffers_located_ == plan_->generators.size()) return;
    const std::uint32_t index =
        std::get<BufferArgument>(plan_->generators[buffers_located_++].arguments[0]).index;
    const std::uint64_t bytes = plan_->buffers[index].bytes;
    buffers_[index] = {report.address - allocated_for(bytes), bytes};
  }

  void note(Report report) {
    if (!deadline_) deadline_ = after(wait_for_further_faults);
    const auto is_same = [&](const Report& earlier) { return have_same_places(earlier, report); };
    if (faults_.size() < most_faults && std::ranges::none_of(faults_, is_same))
      faults_.push_back(std::move(report));
  }

  const Built& built_;
  std::map<std::uint32_t, Located> buffers_;  // all but the images

  const Plan* plan_ = nullptr;
  ReportReader reader_;
  std::vector<Report> faults_;
  std::size_t buffers_located_ = 0;
  std::optional<Time> deadline_;
};

}  // namespace

void sanitize(Plan& plan, const Built& built) {
  plan.sanitized = true;
  const std::uint32_t program = plan.add(Program{locator_source});
  for (std::uint32_t index = 0; index < plan.buffers.size(); ++index) {
    const Buffer& buffer = plan.buffers[index];
    if (buffer.image) continue;
    plan.generators.push_back(
        {program, locator, {BufferArgument{index}, by_value(allocated_for(buffer.bytes))}, {1}, {1}});
  }
  built.session.inspect_with(std::make_shared<OclgrindInspector>(built));
}

Extent local_for_sanitizer(const Extent& global, const DeviceFacts& device) {
  std::uint64_t room = std::min(usual_group_size, device.max_work_group_size);
  Extent local;
  for (const std::uint64_t length : global) {
    std::uint64_t divisor = room;
    while (length % divisor != 0) --divisor;
    local.push_back(divisor);
    room /= divisor;
  }
  return local;
}

std::string oclgrind_workarounds() {
  std::string text = "\n\n#undef min\n#undef max\n#undef clamp\n#undef ldexp\n";
  for (const int lanes : {2, 3, 4, 8, 16}) {
    const auto define = [&](const char* name, const char* type, const char* scalar, bool has_third) {
      text += str::format(
          "__attribute__((overloadable)) {1}{3} {0}({1}{3} clserve_x, {2} clserve_y{4}) "
          "{{ return {0}(clserve_x, ({2}{3})clserve_y{5}); }}\n",
          name, type, scalar, lanes, has_third ? str::format(", {} clserve_z", scalar) : "",
          has_third ? str::format(", ({}{})clserve_z", scalar, lanes) : "");
    };
    for (const char* type : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"}) {
      define("min", type, type, false);
      define("max", type, type, false);
      define("clamp", type, type, true);
    }
    for (const char* type : {"float", "double"}) define("ldexp", type, "int", false);
  }
  return text;
}

void check_oclgrind_output(std::string_view written) {
  ReportReader reader;
  for (const std::string_view text : {written, std::string_view()}) {
    for (const Report& report : reader.read(text)) {
      if (report.kind == Report::Kind::Fatal) throw unsupported_by_oclgrind(report);
    }
  }
}

void explain_for_sanitizer(Problem& problem) {
  if (problem.code == Code::TimedOut || problem.code == Code::OutOfMemory) {
    problem.detail +=
        " `sanitize` runs on a small, slow simulator, so first shrink the job: shorter arrays, a `global` of "
        "a few work-groups, and fewer `times` for its loops. Most faults show at any size.";
  }
  if (problem.code == Code::BuildFailed || problem.code == Code::Crashed)
    problem.detail += " With `sanitize` the driver is Oclgrind, which may lack what the device's has.";
}

}  // namespace clserve::user_kernel
