// Counts each slice's elements in ranges of ranks, for a histogram or for one round of a radix selection.
// NaNs are left out. Defines: GUESSES, for a histogram, whose ranges are its bins.

// As in core/ops/passes/counting.hpp. A slice's ranges are given by their first ranks, in rising order. Each
// ends where the next starts, or after its bins.
typedef struct {
  uint ranges;
  uint bin_bits;  // a range has 2^bin_bits bins
  uint shift;     // a bin has 2^shift ranks
  uint is_near;   // a tile's counters fit in local memory
  // A value's place among a histogram's bins is (value - origin) * scale, give or take `slack`.
  float origin, scale, slack;
} Bins;

#if CONTIGUOUS
#define INCREMENT(counter) ++*(counter)
#else
#define INCREMENT(counter) atomic_inc(counter)
#endif

// Off by 2^-23 of itself and by the least normal float at most, on any device. Or else it is huge.
EACH(float) roughly(Values x) {
#if !IS_FLOAT
  return CONVERT_EACH(float, CONVERT_EACH(TYPE, x));
#else
  Values size = x & (WIDE)MAGNITUDE;
#if BITS == 64
  size = clamp(size, (Values)(897UL << 52), (Values)(1150UL << 52)) >> 29;  // vectors, as in AT_MOST
#endif
  const Indices moved =
      (CONVERT_EACH(uint, size) << (BITS == 16 ? 13 : 0)) + ((127u - TOP_EXPONENT / 2) << 23);
  return AS_EACH(float, moved | CONVERT_EACH(uint, x >> (BITS - 1)) << 31);
#endif
}

// The last that starts at or below the rank. `starts` has one more entry, for the highest rank that counts.
uint range_of(WIDE rank, global const WIDE* starts, uint ranges, uint guess) {
  if (GUESSES && starts[guess] <= rank && rank < starts[guess + 1]) return guess;
  uint range = 0;
  for (uint left = ranges; left > 1; left -= left / 2)
    range += starts[range + left / 2] <= rank ? left / 2 : 0;
  return range;
}

// Where a seat's slice has its ranges and counters.
typedef struct {
  global const WIDE* starts;
  global uint* far;
  local uint* near;
  Indices slice, in_tile;
  Values first, reach;
  Condition is_used;
} Counters;

INLINE void take(Counters* counters, const Step* step, const Bins* bins) {
  FOR_EACH_ROW(k) {
    Values rank = rank_of(step->x[k]);
    Condition counts =
        CONVERT_EACH(int, rank - counters->first <= counters->reach) & step->present[k] & counters->is_used;
    if (!GUESSES) counts &= !are_nans(step->x[k]);  // a histogram's ranks hold none
    if (!ANY(counts)) continue;
#if GUESSES
    const EACH(float) place =
        clamp((roughly(step->x[k]) - bins->origin) * bins->scale, 0.0f, (float)bins->ranges);
    Indices guess = CONVERT_EACH(uint, place);
    Condition is_sure = fabs(place - CONVERT_EACH(float, guess) - 0.5f) < 0.5f - bins->slack;
#endif
    FOR_EACH_SEAT(seat) {
      if (!SEAT(int, counts, seat)) continue;
      const WIDE own = SEAT(WIDE, rank, seat);
      global const WIDE* starts = counters->starts + SEAT(uint, counters->slice, seat) * (bins->ranges + 1);
#if GUESSES
      uint at = SEAT(uint, guess, seat);
      if (!SEAT(int, is_sure, seat)) at = range_of(own, starts, bins->ranges, min(at, bins->ranges - 1));
#else
      uint at = (own - SEAT(WIDE, counters->first, seat)) >> bins->shift;
      if (bins->ranges > 1) {
        const uint range = range_of(own, starts, bins->ranges, 0);
        const WIDE bin = (own - starts[range]) >> bins->shift;
        if (bin >> bins->bin_bits != 0) continue;
        at = (range << bins->bin_bits) + (uint)bin;
      }
#endif
      const uint each = bins->ranges << bins->bin_bits;
      if (bins->is_near) {
        INCREMENT(counters->near + SEAT(uint, counters->in_tile, seat) * each + at);
      } else {
        atomic_inc(counters->far + SEAT(uint, counters->slice, seat) * each + at);
      }
    }
  }
}

KERNEL void count(INPUTS, Layout layout, Bins bins, global const WIDE* starts, global uint* far,
                  local uint* near, global uint* tally) {
  const Seats seats = seats_in(&layout);
  const uint chunk = CHUNK, each = bins.ranges << bins.bin_bits;
  if (IS_AT_WORK) FOR_EACH_TILE(tile) {
      const uint first_slice = tile * SEATED_SLICES;
      const uint kept = bins.is_near ? min(SEATED_SLICES, layout.slices - first_slice) * each : 0;
      for (uint i = ITEM; i < kept; i += ITEMS) near[i] = 0;
      SYNCHRONIZE();

      const Indices slice = first_slice + seats.slice;
      Counters counters = {starts, far, near, AT_MOST(slice, layout.slices - 1), seats.slice};
      counters.is_used = seats.is_used & (slice < layout.slices);
      FOR_EACH_SEAT(seat) {
        global const WIDE* own = starts + SEAT(uint, counters.slice, seat) * (bins.ranges + 1);
        SEAT(WIDE, counters.first, seat) = own[0];
        SEAT(WIDE, counters.reach, seat) = own[bins.ranges] - own[0];
      }
      FOR_EACH_STEP(first, chunk) WITH_STEP(step, counters.slice, first, take(&counters, &step, &bins));

      SYNCHRONIZE();
      for (uint i = ITEM; i < kept; i += ITEMS) {
        if (near[i] != 0) atomic_add(far + first_slice * each + i, near[i]);
      }
    }
  count_group(tally);
}
