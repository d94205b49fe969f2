// The exact sum of float32s or float64s. Workers fill their bins, each group adds its bins into one long
// number, and the host rounds the total of those.

void gather(Sink sink, INPUTS, uint n) {
  for (uint bin = 0; bin < BINS; ++bin) sink.bins[bin * WORKERS] = 0;
  uint highest = 0;
  FOR_EACH_LEFTOVER(i, n) highest = max(highest, add_element(sink, element(FROM, i)));
  FOR_EACH_STEP(step, n) {
    Step loaded;
    const Span span = load_step(&loaded, FROM, step);
    if (add_in_slices(sink, &loaded, span)) continue;
    UNROLLED_ON_A_GPU for (uint k = 0; k < LOADS; ++k) highest =
        max(highest, add_vector(sink, loaded.vectors[k]));
  }
  if (highest == TOP_EXPONENT) atomic_or(sink.result + SPECIALS, find_specials(FROM, n));
}

// The window reaches one bin above the largest of some samples, or above 1 if they are all zero.
uint choose_window(INPUTS, uint n, local uint* highest_sample) {
  if (IS_WORKER)
    atomic_max(highest_sample, position_of(element(FROM, WORKER * max(n / ALL_WORKERS, 1u) % n)));
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint highest = *highest_sample > 1 ? *highest_sample : TOP_EXPONENT / 2;
  return clamp(highest / 16 + 2, (uint)BINS, ALL_BINS) - BINS;
}

void clear_result(local uint* result) {
  for (uint i = get_local_id(0); i < RESULT_WORDS; i += GROUP_SIZE) result[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

void write_result(local const uint* result, global uint* results) {
  barrier(CLK_LOCAL_MEM_FENCE);
  global uint* own = results + get_group_id(0) * RESULT_WORDS;
  for (uint i = get_local_id(0); i < RESULT_WORDS; i += GROUP_SIZE) own[i] = result[i];
}

KERNEL void reduce(INPUTS, uint n, global uint* results, local Bin* bins, global uint* tally) {
  local uint result[RESULT_WORDS];
  const uint item = get_local_id(0);
  clear_result(result);

#if WINDOWED
  const uint first_bin = choose_window(FROM, n, result + HIGHEST_SAMPLE);
#else
  const uint first_bin = 0;
#endif
  if (IS_WORKER) {
    const Sink sink = {bins + item, first_bin, result};
    gather(sink, FROM, n);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  // Sixteen workers' bins make one deposit, so that few work-items compete for a word.
  const uint teams = (WORKERS + 15) / 16;
  for (uint task = item; task < BINS * teams; task += GROUP_SIZE) {
    const uint bin = task / teams;
    Bin sum = 0;
    for (uint worker = task % teams; worker < WORKERS; worker += teams) sum += bins[bin * WORKERS + worker];
    deposit_bin(result, sum, first_bin + bin);
  }
  write_result(result, results);
  count_group(tally);
}

// Leaves one result for each of its own groups, in place of `count`.
KERNEL void merge(global const uint* restrict many, uint count, global uint* results, global uint* tally) {
  local uint result[RESULT_WORDS];
  clear_result(result);
  for (uint i = get_local_id(0); i <= SPECIALS; i += GROUP_SIZE) {
    long sum = 0;
    uint flags = 0;
    for (uint row = get_group_id(0); row < count; row += get_num_groups(0)) {
      sum += many[row * RESULT_WORDS + i];
      flags |= many[row * RESULT_WORDS + i];
    }
    if (i == SPECIALS) {
      result[SPECIALS] = flags;
    } else {
      deposit(result, i < TOTAL_WORDS ? sum : -sum, i % TOTAL_WORDS * 32);
    }
  }
  write_result(result, results);
  count_group(tally);
}
