// min, max, argmin and argmax, as a search for the lowest rank. The host's `flip` makes the element that is
// wanted the smallest float, or the smallest unsigned integer. Defines: WITH_INDEX.

typedef JOIN(WIDE, 2) Partial;  // a rank, and the index of the first element that has it

// Unsigned integers in the order of preference. NaNs of both signs come first, below 2 * MANTISSA.
Vector ranks_of(Vector x) {
#if IS_FLOAT
  const Vector negative = AS_VECTOR(UNSIGNED, AS_VECTOR(SIGNED, x) >> (SIGNED)(BITS - 1));
  return (x ^ (negative | (Vector)SIGN)) + (Vector)MANTISSA;
#else
  return x;
#endif
}

// In a search for an index all NaNs are equal, and so are both zeros.
WIDE with_ties(WIDE rank) {
#if IS_FLOAT && WITH_INDEX
  if (rank < 2 * MANTISSA) return 0;
  if (rank == SIGN + MANTISSA) return rank - 1;
#endif
  return rank;
}

WIDE rank_of(Bits x) { return with_ties(ranks_of((Vector)x).s0); }

// A worker meets its elements in rising order, so the first of equals stays.
Partial improve(Partial best, WIDE rank, uint index) {
  return rank < best.x ? (Partial)(rank, WITH_INDEX ? index : 0) : best;
}

// The index is only that of a stretch of neighbours which holds the element; CONCLUDE looks closer.
Partial gather(INPUTS, uint n, Bits flip) {
  Partial best = (Partial)(ALL_ONES, 0);
  FOR_EACH_STEP(step, n) {
#if CONTIGUOUS
    Vector lowest = (Vector)ALL_ONES;
    FOR_EACH_LOAD(k) lowest = min(lowest, ranks_of(LOAD_FLIPPED(step + k, flip)));
    best = improve(best, with_ties(FOLD(min, lowest)), step * LANES);
#else
    Vector loaded[LOADS];
    FOR_EACH_LOAD(k) loaded[k] = LOAD_FLIPPED(step + k * GAP, flip);
    FOR_EACH_LOAD(k) {
      const VECTOR(WIDE) ranks = CONVERT_VECTOR(WIDE, ranks_of(loaded[k]));
      best = improve(best, with_ties(FOLD(min, ranks)), (step + k * GAP) * LANES);
    }
#endif
  }
  FOR_EACH_LEFTOVER(i, n) best = improve(best, rank_of(element(FROM, i) ^ flip), i);
  return best;
}

Partial combine(Partial left, Partial right) {
  return right.x < left.x || (right.x == left.x && right.y < left.y) ? right : left;
}

#if WITH_INDEX
// The worst rank wins only if every element has it, and then index 0 is right. Stretches are loaded as they
// were before: a device's `sin` may give a lane another result beside other neighbours.
Partial pinpoint(Partial best, INPUTS, uint n, Bits flip) {
  if (best.x == ALL_ONES) return best;
#pragma unroll 1
  for (uint first = best.y; first < STEPPED(n); first += LANES) {
    const Lanes loaded = {LOAD_FLIPPED(first / LANES, flip)};
    FOR_EACH_LANE(lane) {
      if (rank_of(loaded.lane[lane]) == best.x) return (Partial)(best.x, first + lane);
    }
  }
  return best;
}
#define CONCLUDE pinpoint
#endif
