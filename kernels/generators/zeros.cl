KERNEL void zeros(global uint* out, uint n, global uint* tally) {
  if (get_global_id(0) < n) out[get_global_id(0)] = 0;
  count_group(tally);
}
