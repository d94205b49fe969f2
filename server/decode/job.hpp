#pragma once

#include "model/request.hpp"
#include "server/decode/field.hpp"

namespace clserve::decode {

// Checks every field that needs neither a device nor a kernel's signature.
Request read_job(Field& job);

}  // namespace clserve::decode
