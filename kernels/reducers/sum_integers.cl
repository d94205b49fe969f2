// The sum of integers, which never overflows and needs 64-bit arithmetic only for 64-bit elements.
// `flip` raises signed elements by SIGN, which the host takes off again.

// Two 64-bit counters: of the elements' low parts, and of what lies above LOW_BITS.
typedef uint4 Partial;

#define LOW_BITS (BITS == 64 ? 32 : 16)

uint2 add_counters(uint2 left, uint2 right) {
  const uint low = left.x + right.x;
  return (uint2)(low, left.y + right.y + (low < left.x));
}

Partial combine(Partial left, Partial right) {
  return (Partial)(add_counters(left.lo, right.lo), add_counters(left.hi, right.hi));
}

// `wrapped` has lost its top bits, but `high` has them.
Partial partial_of(WIDE wrapped, WIDE high) {
  const WIDE low = wrapped - (high << LOW_BITS);
#if BITS == 64
  return (Partial)((uint)low, (uint)(low >> 32), (uint)high, (uint)(high >> 32));
#else
  return (Partial)(low, 0u, high, 0u);
#endif
}

Partial gather(INPUTS, uint n, Bits flip) {
  Partial total = 0;
  FOR_EACH_STEP(step, n) {
    VECTOR(WIDE) wrapped = 0, high = 0;
    FOR_EACH_LOAD(k) {
      const VECTOR(WIDE) x = CONVERT_VECTOR(WIDE, LOAD_FLIPPED(step + k * GAP, flip));
      wrapped += x;
      if (BITS > LOW_BITS) high += x >> LOW_BITS;
    }
    total = combine(total, partial_of(FOLD(PLUS, wrapped), FOLD(PLUS, high)));
  }
  FOR_EACH_LEFTOVER(i, n) {
    const WIDE x = element(FROM, i) ^ flip;
    total = combine(total, partial_of(x, x >> LOW_BITS));
  }
  return total;
}
