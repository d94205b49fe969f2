// One layer of a bitonic sorting network, on a power of two of keys.
kernel void exchange(global float* keys, uint run, uint distance) {
  uint i = get_global_id(0);
  uint partner = i ^ distance;
  if (partner < i) return;
  float mine = keys[i];
  float theirs = keys[partner];
  bool rises = (i & run) == 0;
  keys[i] = rises ? min(mine, theirs) : max(mine, theirs);
  keys[partner] = rises ? max(mine, theirs) : min(mine, theirs);
}
