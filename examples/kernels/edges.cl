// From a colour picture to its edges, in three kernels.

#define HERE (int2)(get_global_id(0), get_global_id(1))

kernel void to_grey(read_only image2d_t photo, write_only image2d_t grey, sampler_t nearest) {
  float3 colour = read_imagef(photo, nearest, HERE).xyz;
  write_imagef(grey, HERE, dot(colour, (float3)(0.299f, 0.587f, 0.114f)));
}

kernel void blur(read_only image2d_t grey, write_only image2d_t soft, sampler_t nearest) {
  float sum = 0;
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x)
      sum += (2 - abs(x)) * (2 - abs(y)) * read_imagef(grey, nearest, HERE + (int2)(x, y)).x;
  }
  write_imagef(soft, HERE, sum / 16);
}

kernel void sobel(read_only image2d_t soft, write_only image2d_t edges, sampler_t nearest) {
  float2 slope = 0;
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      float2 weight = (float2)(x * (2 - y * y), y * (2 - x * x));
      slope += weight * read_imagef(soft, nearest, HERE + (int2)(x, y)).x;
    }
  }
  write_imagef(edges, HERE, length(slope));
}
