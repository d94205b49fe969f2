#pragma once

#include "custom/binding/calls.hpp"

namespace clserve::user_kernel {

// The image that an array of this dtype and shape is. Throws invalid if the device cannot have it.
Image image_for(const Passing& passing, DType dtype, const Shape& shape, const DeviceFacts& device);

// OpenCL's images have no three channels, so those gain an opaque fourth on their way in, and lose it again.
Array with_alpha(const Array& rgb, Budget& budget);
Array without_alpha(const Array& rgba, Budget& budget);

}  // namespace clserve::user_kernel
