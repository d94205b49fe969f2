// tree_sum.cl without its barrier. Some devices give the right sums all the same.
kernel void tree_sum(global int* data, global int* sums, local int* scratch) {
  size_t me = get_local_id(0);
  scratch[me] = data[get_global_id(0)];
  for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    if (me < stride) scratch[me] += scratch[me + stride];
  }
  if (me == 0) sums[get_group_id(0)] = scratch[0];
}
