#pragma once

#include "jobs/doctor/diagnosis.hpp"

namespace clserve {

// For a machine where OpenCL has no working GPU: the signs that it has one, and what keeps each from use.
// `root` stands before every path that is read.
std::vector<Finding> explain_missing_gpu(const std::string& root = {});

}  // namespace clserve
