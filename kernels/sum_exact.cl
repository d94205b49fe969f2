// The exact sum of float32s or float64s, in integers. An element is its mantissa times 2^position, where
// the position is its exponent field. Each worker adds mantissas into bins of its own, one for every 16
// positions; then the group adds its bins into one long number, which the host rounds.
// Defines: BINS; TOTAL_WORDS.

// A group's result: what it added, what it took away, and two more words.
#define SPECIALS (2 * TOTAL_WORDS)
#define HIGHEST_SAMPLE (SPECIALS + 1)
#define RESULT_WORDS (SPECIALS + 2)

// float64 has too many positions for a GPU's local memory. Bins then cover a window of them, and whatever
// falls outside goes straight to the group's result.
#define ALL_BINS (1u << (BITS - 5 - MANTISSA_BITS))
#define WINDOWED (BINS < ALL_BINS)

#if BITS == 32
typedef long Bin;
#else
typedef long2 Bin;  // for the mantissas' LOW_BITS, and for the rest
#define LOW_BITS 26
#endif

typedef struct {
  local Bin* bins;  // the worker's own, WORKERS apart
  uint first_bin;
  local uint* result;
} Sink;

// Adds value * 2^position to the group's result. Each carry is taken on by the worker that caused it.
void deposit(local uint* result, long value, uint position) {
  local uint* word = result + (value < 0 ? TOTAL_WORDS : 0) + position / 32;
  const ulong magnitude = abs(value);
  uint part = (uint)magnitude << (position % 32);
  ulong rest = magnitude >> (32 - position % 32);
  for (; part != 0 || rest != 0; rest >>= 32) {
    rest += atomic_add(word++, part) + part < part;
    part = (uint)rest;
  }
}

void deposit_bin(local uint* result, Bin bin, uint index) {
#if BITS == 32
  deposit(result, bin, index * 16);
#else
#pragma unroll 1
  for (uint high = 0; high < 2; ++high) deposit(result, high ? bin.y : bin.x, index * 16 + high * LOW_BITS);
#endif
}

void add_to_bin(Sink sink, Bin amount, uint position) {
  const uint bin = position / 16 - sink.first_bin;
  if (!WINDOWED || bin < BINS) {
    sink.bins[bin * WORKERS] += amount;
  } else {
    deposit_bin(sink.result, amount, position / 16);
  }
}

uint position_of(Bits x) { return max((uint)((x & MAGNITUDE) >> MANTISSA_BITS), 1u); }

// Gives the position. NaNs and infinities are added like numbers, as the total no longer matters then.
uint add_element(Sink sink, Bits x) {
  const uint position = position_of(x);
  const Bits mantissa = (x & MAGNITUDE) - ((Bits)(position - 1) << MANTISSA_BITS);
  const long scale = as_int(((x & SIGN) ? ~0u : 1u) << (position % 16));
#if BITS == 32
  add_to_bin(sink, as_int(mantissa) * scale, position);
#else
  const int low = mantissa & ((1 << LOW_BITS) - 1), high = mantissa >> LOW_BITS;
  add_to_bin(sink, (Bin)(low * scale, high * scale), position);
#endif
  return position;
}

// A step's elements, in registers or in the nearest cache.
typedef union {
  Vector vectors[LOADS];
  Bits elements[STEP_ELEMENTS];
} Step;

// The positions that a step's elements lie between, zeros aside.
typedef struct {
  uint lowest, highest;
} Span;

Span load_step(Step* loaded, global const Bits* restrict a, uint step) {
  WORDS least = UINT_MAX, most = 0;
  FOR_EACH_LOAD(k) {
    const Vector x = loaded->vectors[k] = load(a, step + k * GAP);
    least = min(least, JOIN(as_, WORDS)(x + x - 1));
    most = max(most, JOIN(as_, WORDS)(x + x));
  }
#if BITS == 32
  const Span span = {FOLD(min, least) >> 24, FOLD(max, most) >> 24};
#else
  const Span span = {FOLD(min, least.odd) >> 21, FOLD(max, most.odd) >> 21};
#endif
  return span;
}

// Most steps take a quicker way to the bins, in the device's own floats. Not float64 on a GPU, where most
// models are far slower at that than at integers.
#if defined(NATIVE_FLOATS) && (BITS == 32 || CONTIGUOUS)

#define MOST_SLICES (CONTIGUOUS ? 12 : 5)

// Takes all whole units of 2^position out of the step, and into the bins. Adding `rounder` rounds to such
// units and leaves their count in the sum's low bits. The rest, half a unit at most, is exact.
void cut_slice(Sink sink, Step* loaded, uint position, bool is_last) {
  const Bits rounder = (Bits)position << MANTISSA_BITS | (Bits)1 << (MANTISSA_BITS - 1);
  Vector counts = 0 - LOADS * rounder;
  FOR_EACH_LOAD(k) {
    const VECTOR(REAL) x = AS_VECTOR(REAL, loaded->vectors[k]), rounded = x + JOIN(as_, REAL)(rounder);
    counts += AS_VECTOR(UNSIGNED, rounded);
    if (!is_last) loaded->vectors[k] = AS_VECTOR(UNSIGNED, x - (rounded - JOIN(as_, REAL)(rounder)));
  }
#if BITS == 32 && STEP_ELEMENTS > 256
  const VECTOR(long) lanes = CONVERT_VECTOR(long, AS_VECTOR(int, counts));
  const long count = FOLD(PLUS, lanes);
#else
  const long count = JOIN(as_, SIGNED)(FOLD(PLUS, counts));
#endif
  const long scale = 1 << (position % 16);
#if BITS == 32
  add_to_bin(sink, count * scale, position);
#else
  add_to_bin(sink, (Bin)(count & ((1 << LOW_BITS) - 1), count >> LOW_BITS) * scale, position);
#endif
}

// False, with nothing added, if the elements lie too far apart or too near infinity.
bool add_in_slices(Sink sink, Step* loaded, Span span) {
  const uint top = max(span.highest, 1u) + 2, bottom = clamp(span.lowest, 1u, top);
  if (top >= TOP_EXPONENT - 1 || top - bottom > (MOST_SLICES - 1) * MANTISSA_BITS) return false;
#pragma unroll 1
  for (int position = top; position > (int)bottom; position -= MANTISSA_BITS) {
    cut_slice(sink, loaded, position, false);
  }
  cut_slice(sink, loaded, bottom, true);
  return true;
}

#else
#define add_in_slices(sink, loaded, span) false
#endif

void gather(Sink sink, global const Bits* restrict a, uint n) {
  for (uint bin = 0; bin < BINS; ++bin) sink.bins[bin * WORKERS] = 0;
  uint highest = 0;
  FOR_EACH_STEP(step, n) {
    Step loaded;
    const Span span = load_step(&loaded, a, step);
    if (add_in_slices(sink, &loaded, span)) continue;
    FOR_EACH_ELEMENT(i) highest = max(highest, add_element(sink, loaded.elements[i]));
  }
  FOR_EACH_LEFTOVER(i, n) highest = max(highest, add_element(sink, a[i]));
  if (highest == TOP_EXPONENT) atomic_or(sink.result + SPECIALS, find_specials(a, n));
}

// The window reaches one bin above the largest of some samples, or above 1 if they are all zero.
uint choose_window(global const Bits* a, uint n, local uint* highest_sample) {
  if (IS_WORKER) atomic_max(highest_sample, position_of(a[WORKER * max(n / ALL_WORKERS, 1u) % n]));
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint highest = *highest_sample > 1 ? *highest_sample : TOP_EXPONENT / 2;
  return clamp(highest / 16 + 2, (uint)BINS, ALL_BINS) - BINS;
}

KERNEL void reduce(global const Bits* restrict a, uint n, global uint* results, local Bin* bins) {
  local uint result[RESULT_WORDS];
  const uint item = get_local_id(0);
  for (uint i = item; i < RESULT_WORDS; i += GROUP_SIZE) result[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

#if WINDOWED
  const uint first_bin = choose_window(a, n, result + HIGHEST_SAMPLE);
#else
  const uint first_bin = 0;
#endif
  if (IS_WORKER) {
    const Sink sink = {bins + item, first_bin, result};
    gather(sink, a, n);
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
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint i = item; i < RESULT_WORDS; i += GROUP_SIZE)
    results[get_group_id(0) * RESULT_WORDS + i] = result[i];
}
