// What all calls of a kernel function share, so that none reads its source again.
#pragma once

#include <mutex>

#include "custom/binding/structs.hpp"

namespace clserve::user_kernel {

// What one device's compiler makes of a source.
struct Analysis {
  std::shared_ptr<const Compiled> compiled;
  std::vector<Signature> signatures;  // of the calls
  Structs structs;
};

// Safe for any thread.
class Prepared {
 public:
  explicit Prepared(Source joined) : source(std::make_shared<const Source>(std::move(joined))) {}

  // Null until one is kept.
  std::shared_ptr<const Analysis> analysis_for(const DeviceFacts& device) const {
    const std::lock_guard lock(mutex_);
    const auto found = analyses_.find(key_of(device));
    return found == analyses_.end() ? nullptr : found->second;
  }
  void keep(const DeviceFacts& device, Analysis analysis) {
    const std::lock_guard lock(mutex_);
    analyses_.emplace(key_of(device), std::make_shared<const Analysis>(std::move(analysis)));
  }

  const std::shared_ptr<const Source> source;

 private:
  static std::string key_of(const DeviceFacts& device) { return device.name + '\n' + device.driver_version; }

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Analysis>> analyses_;
};

}  // namespace clserve::user_kernel
