// Where an exact sum of float32s or float64s is kept, in integers. An element is its mantissa times
// 2^position, where the position is its exponent field. Each worker has bins of its own, one for every 16
// positions, and each group has one long number for its result. Defines: BINS, TOTAL_WORDS.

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

// Gives the carry.
uint add_to_word(local uint* word, uint part) { return part != 0 && atomic_add(word, part) + part < part; }

// Adds value * 2^position to the group's result. Each carry is taken on by the worker that caused it.
void deposit(local uint* result, long value, uint position) {
  local uint* word = result + (value < 0 ? TOTAL_WORDS : 0) + position / 32;
  const ulong magnitude = abs(value);
  const ulong low = magnitude << (position % 32), high = magnitude >> 1 >> (63 - position % 32);
  uint carry = add_to_word(word, low);
  const uint middle = (uint)(low >> 32) + carry;
  carry = (middle < carry) + add_to_word(word + 1, middle);
  for (carry = add_to_word(word += 2, high + carry); carry != 0;) carry = add_to_word(++word, 1);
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
  sink.bins[(position / 16 - sink.first_bin) * WORKERS] += amount;
}

uint position_of(Bits x) { return max((uint)((x & MAGNITUDE) >> MANTISSA_BITS), 1u); }

// Gives the position. NaNs and infinities are added like numbers, as the total no longer matters then.
uint add_element(Sink sink, Bits x) {
  const uint position = position_of(x);
  const Bits mantissa = (x & MAGNITUDE) - ((Bits)(position - 1) << MANTISSA_BITS);
  if (WINDOWED && position / 16 - sink.first_bin >= BINS) {
    deposit(sink.result, x & SIGN ? -(long)mantissa : (long)mantissa, position);
    return position;
  }
  const long scale = as_int(((x & SIGN) ? ~0u : 1u) << (position % 16));
#if BITS == 32
  add_to_bin(sink, as_int(mantissa) * scale, position);
#else
  const int low = mantissa & ((1 << LOW_BITS) - 1), high = mantissa >> LOW_BITS;
  add_to_bin(sink, (Bin)(low * scale, high * scale), position);
#endif
  return position;
}

// Likewise for a vector, of which it gives the highest position.
uint add_vector(Sink sink, Vector x) {
#if BITS == 64 && CONTIGUOUS && !WINDOWED
  const Vector positions = max((x & MAGNITUDE) >> MANTISSA_BITS, (Vector)1);
  const Vector mantissas = (x & MAGNITUDE) - ((positions - 1) << MANTISSA_BITS), minus = 0 - (x >> 63);
  const Lanes low = {((mantissas & ((1 << LOW_BITS) - 1)) << positions % 16 ^ minus) - minus};
  const Lanes high = {(mantissas >> LOW_BITS << positions % 16 ^ minus) - minus}, at = {positions};
  FOR_EACH_LANE(lane) add_to_bin(sink, (Bin)((long)low.lane[lane], (long)high.lane[lane]), at.lane[lane]);
  return FOLD(max, positions);
#else
  const Lanes elements = {x};
  uint highest = 0;
  UNROLLED_ON_A_GPU FOR_EACH_LANE(lane) highest = max(highest, add_element(sink, elements.lane[lane]));
  return highest;
#endif
}
