#pragma once

#include "model/requests/request.hpp"
#include "server/decode/field.hpp"

namespace clserve::decode {

// For a form of which more is to come: refuses a field that the op, if it is named yet, does not take.
void check_field_names(Field& job);

// Checks every field that needs neither a device nor a kernel's signature.
Request read_job(Field& job);

}  // namespace clserve::decode
