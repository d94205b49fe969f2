#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "jobs/service.hpp"

namespace clserve {

// What /metrics shows, in Prometheus's text format. Of users' and drivers' text, only functions' names become
// labels.
class Metrics {
 public:
  void count_job(const JobState& job);
  void count_request(std::string_view method, std::string_view route, int status, Seconds took);

  void count_refused_call(const std::string& function);
  void forget_function(const std::string& function);

  std::string render(Service& service) const;

 private:
  static constexpr std::array bounds{0.00001, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                     0.05,    0.1,    0.25,    0.5,    1.0,   2.5,    10.0,  60.0};
  struct Histogram {
    void observe(Seconds took);

    std::array<std::uint64_t, bounds.size() + 1> counts{};
    double sum = 0;
  };
  // By their labels, as written.
  using Samples = std::map<std::string, std::uint64_t>;
  using Histograms = std::map<std::string, Histogram>;

  static std::string family(std::string_view name, std::string_view help, const Samples& samples);
  static std::string family(std::string_view name, std::string_view help, const Histograms& histograms);
  static std::string render_state(Service& service);

  mutable std::mutex mutex_;
  Samples jobs_;
  Samples device_jobs_;
  Samples calls_;
  Samples job_failures_;
  Samples checks_;
  Samples requests_;
  Samples cache_hits_{{R"(tier="memory")", 0}, {R"(tier="disk")", 0}};
  std::uint64_t cache_misses_ = 0;
  Histograms job_seconds_;
  Histograms kernel_seconds_;
  Histograms request_seconds_;
};

}  // namespace clserve
