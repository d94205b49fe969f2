#include "model/problem.hpp"

#include <array>
#include <new>

#include "system/str.hpp"

namespace clserve {
namespace {

// A problem can quote a user's source, and a thousand failed jobs are remembered.
void shorten(std::string& text) {
  constexpr std::size_t longest = 8192;
  if (text.size() <= longest) return;
  text.replace(longest, text.size(), "...");
  text.shrink_to_fit();
}

}  // namespace

const CodeFacts& facts_of(Code code) {
  static constexpr auto table = std::to_array<CodeFacts>({
      {"malformed", 400, "Malformed request"},
      {"unauthorized", 401, "Unauthorized"},
      {"forbidden", 403, "Forbidden"},
      {"not_found", 404, "Not found"},
      {"method_not_allowed", 405, "Method not allowed"},
      {"not_done", 409, "The job is not done"},
      {"cancelled", 409, "The job was cancelled"},
      {"gone", 410, "The output is gone"},
      {"precondition_failed", 412, "Precondition failed"},
      {"too_large", 413, "Request too large"},
      {"invalid", 422, "Invalid request"},
      {"overflow", 422, "The result overflows"},
      {"build_failed", 422, "The build failed"},
      {"out_of_bounds", 422, "Write out of bounds"},
      {"kernel_fault", 422, "The kernel has a fault"},
      {"mismatch", 422, "The check failed"},
      {"crashed", 422, "The job crashed"},
      {"timed_out", 422, "The job timed out"},
      {"queue_full", 429, "The queue is full"},
      {"no_device", 503, "No usable device"},
      {"shutting_down", 503, "Shutting down"},
      {"damaged", 409, "The array's file is damaged"},
      {"disk_full", 507, "The disk is full"},
      {"disk_failed", 507, "The disk failed"},
      {"internal", 500, "Internal error"},
      {"out_of_memory", 507, "Out of memory"},
  });
  return table.at(static_cast<std::size_t>(code));
}

Problem at_place(Problem problem, Diagnostic place) {
  place.message = problem.detail;
  problem.detail = place.line > 1
                       ? str::format("Line {}, column {}: {}", place.line, place.column, place.message)
                       : str::format("Column {}: {}", place.column, place.message);
  problem.diagnostics = {std::move(place)};
  return problem;
}

Problem current_problem() {
  try {
    throw;
  } catch (const Problem& problem) {
    Problem shortened = problem;
    shorten(shortened.detail);
    shorten(shortened.field);
    return shortened;
  } catch (const std::bad_alloc&) {
    return {Code::OutOfMemory, "The machine ran out of memory. Send less at a time, or lower --max-memory."};
  } catch (const std::exception& error) {
    return {Code::Internal, std::string("This is a bug in clserve or the driver: ") + error.what()};
  }
}

}  // namespace clserve
