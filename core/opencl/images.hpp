#pragma once

#include "model/image.hpp"
#include "opencl/device.hpp"

namespace clserve::cl {

// Throws invalid, blaming `field`, for a format that the device lacks.
MemHandle create_image(const Device& device, const Image& image, const std::string& field);

EventHandle copy_to_image(const Device& device, cl_mem to, const Image& image, Place from);
EventHandle copy_from_image(const Device& device, Place to, cl_mem from, const Image& image);

// The device keeps it.
cl_sampler sampler_for(const Device& device, const Sampler& sampler);

}  // namespace clserve::cl
