// The exact sum of float16s. Each is a whole number of 2^-24, of 40 bits at most, so one long holds a
// group's total.

typedef long2 Partial;  // the total, and the specials

typedef struct {
  VECTOR(uint) coarse, fine;  // of 2^-4 and of 2^-24, in two's complement
  VECTOR(uint) seen;          // has the bit NOT_FINITE once an element was that
} Counts;

#define NOT_FINITE (1u << 30)  // a NaN has it, and no float below 2

#if NATIVE_FLOATS

// Adding one of these rounds a float to whole 2^-4 or 2^-24, and leaves their count in its low bits.
#define COARSE 0x1.8p19f
#define FINE 0x1.8p-1f

// By pointer: Mesa 22 lets a function change the struct that its caller passed by value.
void count(Counts* counts, Vector x) {
  const VECTOR(float) value = VECTOR(vload_half)(0, (const half*)&x);
  const VECTOR(float) rounded = value + COARSE;
  const VECTOR(uint) rest = AS_VECTOR(uint, (value - (rounded - COARSE)) + FINE);
  counts->coarse += AS_VECTOR(uint, rounded) - as_uint(COARSE);
  counts->fine += rest - as_uint(FINE);
  counts->seen |= rest;
}

#else

void count(Counts* counts, Vector x) {
  const VECTOR(uint) one = 1, bits = CONVERT_VECTOR(uint, x), magnitude = bits & (uint)MAGNITUDE;
  const VECTOR(uint) shift = max(magnitude >> MANTISSA_BITS, one) - one;
  const VECTOR(uint) mantissa = magnitude - (shift << MANTISSA_BITS), negative = -(bits >> 15);
  counts->coarse += (mul_hi(mantissa << 12, one << shift) ^ negative) - negative;
  counts->fine += (((mantissa << shift) & 0xfffffu) ^ negative) - negative;
  counts->seen |= (magnitude + (1u << MANTISSA_BITS)) << 15;  // only the top exponent carries that far
}

#endif

// Unsigned, since the nonsense that NaNs and infinities add may overflow.
ulong total_of(uint coarse, uint fine) { return (long)as_int(coarse) * (1 << 20) + as_int(fine); }

Partial combine(Partial left, Partial right) { return (Partial)(left.x + right.x, left.y | right.y); }

Partial gather(INPUTS, uint n) {
  const Counts none = {(VECTOR(uint))0, (VECTOR(uint))0, (VECTOR(uint))0};
  ulong total = 0;
  uint seen = 0;
  FOR_EACH_STEP(step, n) {
    Counts counts = none;
    FOR_EACH_LOAD(k) count(&counts, load(FROM, step + k * GAP));
    total += total_of(FOLD(PLUS, counts.coarse), FOLD(PLUS, counts.fine));
    seen |= FOLD(EITHER, counts.seen);
  }
  FOR_EACH_LEFTOVER(i, n) {
    Counts counts = none;
    count(&counts, (Vector)element(FROM, i));
    total += total_of(counts.coarse.s0, counts.fine.s0);
    seen |= counts.seen.s0;
  }
  const bool all_finite = (seen & NOT_FINITE) == 0;
  return all_finite ? (Partial)(as_long(total), 0L) : (Partial)(0L, (long)find_specials(FROM, n));
}
