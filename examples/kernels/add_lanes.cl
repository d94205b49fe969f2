// Each work-item adds four lanes, and `offset` to every one of them.
kernel void add(global const float4* a, global const float4* b, global float4* c, float offset) {
  size_t i = get_global_id(0);
  c[i] = a[i] + b[i] + offset;
}
