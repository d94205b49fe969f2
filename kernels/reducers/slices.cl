// Adds a whole step to the bins in a few operations, where element by element would take one each.

// A step's elements, in registers or in the nearest cache.
typedef struct {
  Vector vectors[LOADS];
} Step;

// The positions that a step's elements lie between, zeros aside.
typedef struct {
  uint lowest, highest;
} Span;

Span load_step(Step* loaded, INPUTS, uint step) {
  WORDS least = UINT_MAX, most = 0;
  FOR_EACH_LOAD(k) {
    const Vector x = loaded->vectors[k] = load(FROM, step + k * GAP);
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

// This needs the device's own floats. Not float64 on a GPU, where most
// models are far slower at that than at integers.
#if NATIVE_FLOATS && !WINDOWED && (BITS == 32 || CONTIGUOUS)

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
