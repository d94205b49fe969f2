// Each work-group adds up every get_global_size(0)-th value. Its size must be a power of two.
kernel void partial_sums(global const int* values, uint count, global int* sums, local int* room) {
  size_t me = get_local_id(0);
  int sum = 0;
  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) sum += values[i];
  room[me] = sum;
  for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < stride) room[me] += room[me + stride];
  }
  if (me == 0) sums[get_group_id(0)] = room[0];
}
