// A range of integers. With a step of 0 it fills an array of any dtype.

KERNEL void progression(global Bits* out, uint n, WIDE start, WIDE step, global uint* tally) {
  const uint i = get_global_id(0);
  if (i < n) out[i] = start + i * step;
  count_group(tally);
}
