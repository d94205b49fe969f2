#include "ops/tuning.hpp"

#include "system/files.hpp"
#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// Names the kernels that a winner won with. Changing it voids every user's tuning, so do that only when a
// tiling comes to mean something else, or its kernels to need more registers than its groups leave them.
constexpr const char* kernels_edition = "84adf680";

}  // namespace

Tuning::Tuning(const std::string& cache_dir, DeviceFacts device)
    : folder_(cache_dir.empty() ? "" : cache_dir + "/tuning"), device_(std::move(device)) {
  if (!folder_.empty()) measurements_ = load();
}

std::optional<Tiling> Tuning::tiling(const std::string& op, DType dtype) const {
  const std::lock_guard lock(mutex_);
  const auto found = measurements_.winners.find({op, dtype});
  if (found == measurements_.winners.end() || found->second.kernels != kernels_edition) return std::nullopt;
  return found->second.tiling;
}

void Tuning::keep_tilings(const std::vector<Verdict>& verdicts) {
  update([&](Measurements& measurements) {
    for (const auto& [op, dtype, winner] : verdicts) {
      if (winner) {
        measurements.winners[{op, dtype}] = {*winner, kernels_edition};
      } else {
        measurements.winners.erase({op, dtype});
      }
    }
  });
}

std::optional<double> Tuning::peak_gbs() const {
  const std::lock_guard lock(mutex_);
  return measurements_.peak_gbs;
}

void Tuning::keep_peak_gbs(double peak) {
  update([&](Measurements& measurements) { measurements.peak_gbs = peak; });
}

// Other daemons, and equal devices, share the file. So the change is made to what it holds by now.
void Tuning::update(const std::function<void(Measurements&)>& change) {
  {
    const std::lock_guard lock(mutex_);
    change(measurements_);
  }
  if (folder_.empty()) return;
  const Descriptor lock = hold_folder(folder_);
  Measurements saved = load();
  change(saved);
  if (!replace_file(path(), write_tuning_file(device_, saved)))
    log::warning(
        str::format("{} cannot be written, so what was measured lasts only until the daemon stops", path()));
}

std::string Tuning::path() const { return folder_ + "/" + tuning_file_name(device_); }

Measurements Tuning::load() const { return read_tuning_file(device_, read_file(path()).value_or("")); }

}  // namespace clserve
