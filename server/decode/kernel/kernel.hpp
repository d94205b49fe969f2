#pragma once

#include "model/requests/request.hpp"
#include "server/decode/fields/field.hpp"

namespace clserve::decode {

// Reads the fields that only `op: kernel` has.
KernelRequest read_kernel(Field& job);

}  // namespace clserve::decode
