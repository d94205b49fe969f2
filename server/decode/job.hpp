#pragma once

#include "model/requests/request.hpp"
#include "server/decode/fields/field.hpp"

namespace clserve::decode {

// Refuses a field that the op does not take, or that none does if `op` has not come yet.
void check_field_names(Field& job);

// Checks every field that needs neither a device nor a kernel's signature.
Request read_job(Field& job);

}  // namespace clserve::decode
