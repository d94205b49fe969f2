#pragma once

#include "model/request.hpp"
#include "server/decode/field.hpp"

namespace clserve::decode {

// Reads the fields that only `op: kernel` has.
KernelRequest read_kernel(Field& job);

// `global` or `local`: a number, or a list of one to three.
Extent read_extent(Field& field);

}  // namespace clserve::decode
