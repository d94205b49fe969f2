// There is no bounds argument, so `global` must be the arrays' length.
kernel void add(global const uint* a, global const uint* b, global uint* c) {
  size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
}
