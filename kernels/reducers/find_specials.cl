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
