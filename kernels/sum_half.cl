// The exact sum of float16s. Each is a whole number of 2^-24, of 40 bits at most, so one long holds a
// group's total.

typedef long2 Partial;  // the total, and the specials

// Adding one of these rounds a float to whole 2^-4 or 2^-24, and leaves their count in its low bits.
#define COARSE 0x1.8p19f
#define FINE 0x1.8p-1f

typedef struct {
  VECTOR(uint) coarse, fine;
  VECTOR(uint) seen;  // every bit of `fine`'s terms, where a NaN stands out
} Counts;

// By pointer: Mesa 22 lets a function change the struct that its caller passed by value.
void count(Counts* counts, Vector x) {
  const VECTOR(float) value = VECTOR(vload_half)(0, (const half*)&x);
  const VECTOR(float) rounded = value + COARSE;
  const VECTOR(uint) rest = AS_VECTOR(uint, (value - (rounded - COARSE)) + FINE);
  counts->coarse += AS_VECTOR(uint, rounded) - as_uint(COARSE);
  counts->fine += rest - as_uint(FINE);
  counts->seen |= rest;
}

long total_of(uint coarse, uint fine) { return (long)as_int(coarse) * (1 << 20) + as_int(fine); }

Partial combine(Partial left, Partial right) { return (Partial)(left.x + right.x, left.y | right.y); }

#define EITHER(left, right) ((left) | (right))

Partial gather(global const Bits* restrict a, uint n) {
  const Counts none = {(VECTOR(uint))0, (VECTOR(uint))0, (VECTOR(uint))0};
  long total = 0;
  uint seen = 0;
  FOR_EACH_STEP(step, n) {
    Counts counts = none;
    FOR_EACH_LOAD(k) count(&counts, load(a, step + k * GAP));
    total += total_of(FOLD(PLUS, counts.coarse), FOLD(PLUS, counts.fine));
    seen |= FOLD(EITHER, counts.seen);
  }
  FOR_EACH_LEFTOVER(i, n) {
    Counts counts = none;
    count(&counts, (Vector)a[i]);
    total += total_of(counts.coarse.s0, counts.fine.s0);
    seen |= counts.seen.s0;
  }
  const bool all_finite = (seen & as_uint(2.0f)) == 0;
  return all_finite ? (Partial)(total, 0L) : (Partial)(0L, (long)find_specials(a, n));
}
