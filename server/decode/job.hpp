#pragma once

#include "jobs/array_store.hpp"
#include "model/request.hpp"
#include "server/decode/field.hpp"

namespace clserve::decode {

// Checks every field that needs neither a device nor a kernel's signature.
Request read_job(Field& job, const ArrayStore& arrays);

}  // namespace clserve::decode
