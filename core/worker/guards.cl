// The worker's own kernels, for the buffers of users' kernels. Each has a guard band of BAND bytes on both
// sides. The tally's words are as in tally.hpp. Sizes come as two words, since a device may have no 64-bit
// integers.

#define DAMAGE 256
#define SUMS 257

#define SIZE(words) ((size_t)(words).y << 16 << 16 | (words).x)
#define FOR_EACH_WORD(i, count) for (size_t i = get_global_id(0); i < (count); i += get_global_size(0))

// A CPU's groups have one work-item, which wants long runs.
#define RUN (get_local_size(0) == 1 ? 4096 : 1)
#define FOR_EACH_IN_RUNS(i, count)                                                          \
  for (size_t run = get_global_id(0) * RUN; run < (count); run += get_global_size(0) * RUN) \
    for (size_t i = run, end = min(run + RUN, (size_t)(count)); i < end; ++i)

void count_group(global uint* tally) {
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_inc(tally + get_group_id(0) % 32 * 8);
}

// The bands repeat `before` and `after`.
kernel void clserve_lay(global uchar* buffer, uint2 size, uint4 before, uint4 after, uint zeroes,
                        global uint* tally) {
  const size_t bytes = SIZE(size), words = bytes / 16;
  global uint4* content = (global uint4*)(buffer + BAND);
  FOR_EACH_IN_RUNS(i, BAND / 16) {
    ((global uint4*)buffer)[i] = before;
    vstore16(as_uchar16(after), i, buffer + BAND + bytes);
  }
  if (zeroes) {
    FOR_EACH_IN_RUNS(i, words) content[i] = 0;
    FOR_EACH_WORD(i, bytes % 16) buffer[BAND + 16 * words + i] = 0;
  }
  count_group(tally);
}

// The worst damage stays: that of the first buffer, then that past its end, then the farthest from it.
kernel void clserve_inspect(global const uchar* buffer, uint2 size, uint4 before, uint4 after, uint rank,
                            global uint* tally) {
  FOR_EACH_IN_RUNS(i, BAND / 16) {
    uint4 below = ((global const uint4*)buffer)[i] ^ before;
    uint4 above = as_uint4(vload16(i, buffer + BAND + SIZE(size))) ^ after;
    const uint4 either = below | above;
    if ((either.x | either.y | either.z | either.w) == 0) continue;
    for (uint k = 0; k < 16; ++k) {
      if (((uchar*)&below)[k] != 0) atomic_max(tally + DAMAGE, rank << 18 | (uint)(BAND - 16 * i - k));
      if (((uchar*)&above)[k] != 0)
        atomic_max(tally + DAMAGE, rank << 18 | 1u << 17 | (uint)(16 * i + k + 1));
    }
  }
  count_group(tally);
}

// Any change of one word changes the first sum. `key` tells places apart.
uint2 hashed(uint4 words, uint key) {
  uint4 mixed =
      (words ^ (key * 0x9e3779b1u + (uint4)(0u, 0x3c6ef372u, 0x78dde6e4u, 0xb54cda56u))) * 0x85ebca6bu;
  mixed ^= mixed >> 15;
  const uint4 again = mixed * (mixed >> 9 | 1u);
  return (uint2)(mixed.x + mixed.y + mixed.z + mixed.w, again.x + again.y + again.z + again.w);
}

// Adds the content's checksum to the tally's sums, and copies it on the way if there is a `copy`.
kernel void clserve_sum(global const uchar* buffer, uint2 size, uint seed, global uchar* copy, uint copies,
                        global uint* tally) {
  local uint of_group[2];
  if (get_local_id(0) == 0) of_group[0] = of_group[1] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const size_t bytes = SIZE(size), words = bytes / 16;
  global const uint4* restrict from = (global const uint4*)(buffer + BAND);
  global uint4* restrict to = (global uint4*)(copy + BAND);
  uint2 sums = 0;
  if (copies) {
    FOR_EACH_WORD(i, words) sums += hashed(to[i] = from[i], seed + (uint)i);
  } else {
    FOR_EACH_WORD(i, words) sums += hashed(from[i], seed + (uint)i);
  }
  FOR_EACH_WORD(i, bytes % 16) {
    const size_t at = BAND + 16 * words + i;
    sums += hashed((uint4)buffer[at], ~(seed + (uint)i));
    if (copies) copy[at] = buffer[at];
  }
  atomic_add(of_group, sums.x);
  atomic_add(of_group + 1, sums.y);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_add(tally + SUMS, of_group[0]), atomic_add(tally + SUMS + 1, of_group[1]);
  count_group(tally);
}
