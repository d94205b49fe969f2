// CUB's inexact sum, for rivals.py to load. With no scratch memory it only says how much it needs.
#include <cub/device/device_reduce.cuh>

template <class T>
int sum(void* scratch, size_t* scratch_bytes, const T* in, T* out, int n) {
  return cub::DeviceReduce::Sum(scratch, *scratch_bytes, in, out, n);
}

extern "C" int sum_float32(void* scratch, size_t* scratch_bytes, const float* in, float* out, int n) {
  return sum(scratch, scratch_bytes, in, out, n);
}

extern "C" int sum_float64(void* scratch, size_t* scratch_bytes, const double* in, double* out, int n) {
  return sum(scratch, scratch_bytes, in, out, n);
}
