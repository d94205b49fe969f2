#include "server/encode/encode.hpp"
#include "system/overloaded.hpp"

namespace clserve {
namespace {

void write_candidate(Json& json, const SweepReport::Candidate& candidate) {
  json.field("local", candidate.local.empty() ? std::nullopt : std::optional(candidate.local));
  json.field("defines", [&] {
    for (const Define& define : candidate.defines) {
      json.key(define.name);
      define.is_number ? json.literal(define.value) : json.value(define.value);
    }
  });
  // A thousand candidates may share one long build log.
  if (const auto& error = candidate.error) {
    json.field("error", [&] { write_problem(json, *error, nullptr, Detail::Brief); });
  } else if (candidate.kernel_us) {
    json.field("kernel_us", rounded_us(*candidate.kernel_us));
    if (candidate.gflops) json.field("gflops", *candidate.gflops);
  }
}

void write_sweep(Json& json, const SweepReport& report, Detail detail) {
  if (const auto& best = report.best) {
    json.field("best", [&] { write_candidate(json, report.candidates.at(*best)); });
  } else {
    json.key("best").null();
  }
  if (detail == Detail::Brief) return;
  json.objects("candidates", report.candidates,
               [&](const auto& candidate) { write_candidate(json, candidate); });
}

void write_tuning(Json& json, const TuneReport& report) {
  json.objects("kernels", report.kernels, [&](const TuneReport::Kernel& kernel) {
    json.field("op", kernel.op);
    json.field("dtype", name_of(kernel.dtype));
    json.field("best", [&] {
      json.field("local", kernel.best.local);
      json.field("vector_bytes", kernel.best.vector_bytes);
      json.field("loads_per_step", kernel.best.loads_per_step);
      json.field("groups_per_unit", kernel.best.groups_per_unit);
      json.field("access", kernel.best.access == Tiling::Access::Strided ? "strided" : "contiguous");
    });
    json.field("default_us", rounded_us(kernel.default_us));
    json.field("best_us", rounded_us(kernel.best_us));
    json.field("tried", kernel.tried);
    json.field("refused", kernel.refused);
  });
}

void write_benchmark(Json& json, const BenchmarkReport& report) {
  json.field("peak_gbs", report.peak_gbs);
  json.field("upload_gbs", report.upload_gbs);
  json.field("download_gbs", report.download_gbs);
  json.field("in_place", report.in_place);
  json.field("launch_us", rounded_us(report.launch_us));
  json.objects("sizes", report.sizes, [&](const BenchmarkReport::Size& size) {
    json.field("op", size.op);
    json.field("n", size.n);
    json.field("cpu_us", rounded_us(size.cpu_us));
    json.field("kernel_us", rounded_us(size.kernel_us));
    json.field("end_to_end_us", rounded_us(size.end_to_end_us));
  });
  json.field("crossover", [&] {
    for (const BenchmarkReport::Crossover& crossover : report.crossover) {
      json.field(crossover.op, [&] {
        json.field("resident_n", crossover.resident_n);
        json.field("end_to_end_n", crossover.end_to_end_n);
      });
    }
  });
}

}  // namespace

void write_report(Json& json, const Report& report, Detail detail) {
  std::visit(
      Overloaded{[](std::monostate) {}, [&](const SweepReport& sweep) { write_sweep(json, sweep, detail); },
                 [&](const TuneReport& tuning) { write_tuning(json, tuning); },
                 [&](const BenchmarkReport& benchmark) { write_benchmark(json, benchmark); }},
      report);
}

}  // namespace clserve
