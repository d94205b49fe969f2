// The values that a float sum cannot add, as flags.

#define SAW_NAN 1u
#define SAW_INFINITY 2u
#define SAW_MINUS_INFINITY 4u

uint special_of(Bits x) {
  if ((x & MAGNITUDE) > INFINITE) return SAW_NAN;
  if (x == INFINITE) return SAW_INFINITY;
  return x == (SIGN | INFINITE) ? SAW_MINUS_INFINITY : 0;
}

// A second look at a worker's share, once it is known to hold one.
uint find_specials(INPUTS, uint n) {
  uint found = 0;
  FOR_EACH_STEP(step, n) {
#pragma unroll 1
    for (uint k = 0; k < LOADS; ++k) {
      const Lanes loaded = {load(FROM, step + k * GAP)};
      FOR_EACH_LANE(lane) found |= special_of(loaded.lane[lane]);
    }
  }
  FOR_EACH_LEFTOVER(i, n) found |= special_of(element(FROM, i));
  return found;
}
