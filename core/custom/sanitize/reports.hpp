// What Oclgrind writes about a kernel.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clserve::user_kernel {

struct Report {
  enum class Kind {
    Stray,
    Race,
    Divergence,
    Other,
    Fatal,  // Oclgrind cannot go on, which is no fault of the kernel's
  };
  // One work-item at one instruction.
  struct Site {
    std::optional<std::array<std::uint64_t, 3>> work_item;
    std::string instruction;  // LLVM's
    std::uint32_t line = 0;   // of the joined source; 0 if not known
    std::uint32_t column = 0;
  };

  Kind kind = Kind::Other;
  std::string heading;
  std::string remark;  // how many came to a barrier, or what was fatal
  std::string kernel;
  std::string space;  // "global", "local" or "private"; empty without an address
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::vector<Site> sites;  // at least one; a race's are in the source's order
};

// Takes the text in pieces of any size, and skips what is no report.
class ReportReader {
 public:
  // Gives the reports that are now complete. Reports have no end mark, so pass an empty text to get the last.
  std::vector<Report> read(std::string_view text);

 private:
  void add_line(std::string_view line, std::vector<Report>& whole);
  void close(std::vector<Report>& whole);

  std::string unfinished_line_;
  std::optional<Report> open_;
};

}  // namespace clserve::user_kernel
