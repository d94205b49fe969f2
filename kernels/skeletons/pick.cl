// Finds elements of short slices by their place in sorted order. A seat has a whole slice, and halves a range
// of ranks until one is left. Each sweep also draws the range's end in to an element, so few are needed.

// NaNs lie above it.
#define HIGHEST_RANK ((WIDE)(ALL_ONES - IS_FLOAT))

// The elements on both sides of a pivot.
typedef struct {
  Indices count;  // of those that are not above it
  Values below, above;
} Sides;

INLINE void take(Sides* sides, const Step* step, Values pivot) {
  FOR_EACH_ROW(k) {
    const Values rank = CHOOSE_WIDE(are_nans(step->x[k]), (Values)ALL_ONES, rank_of(step->x[k]));
    sides->count += CONVERT_EACH(int, rank <= pivot) & step->present[k] ? (Indices)1 : (Indices)0;
    sides->below = max(sides->below, rank <= pivot ? rank : (Values)0);
    sides->above = min(sides->above, rank <= pivot ? (Values)ALL_ONES : rank);
  }
}

// `places` has `wanted` for each count of numbers if NaNs are skipped, and else just `wanted`. For each
// slice, `found` gets that count, and the ranks at each place and at the next.
KERNEL void pick(INPUTS, Layout layout, global const uint* places, uint wanted, uint skips_nans,
                 global WIDE* found, global uint* tally) {
  const Seats seats = seats_in(&layout);
  if (IS_AT_WORK) FOR_EACH_TILE(tile) {
      Indices slice = tile * SEATED_SLICES + seats.slice, count = 0, place = 0;
      Condition leads = seats.is_used & (slice < layout.slices);
      slice = AT_MOST(slice, layout.slices - 1);
      Values greatest = 0;
      // Round 0 counts the numbers.
      for (uint round = 0; round <= wanted; ++round) {
        if (round > 0) {
          FOR_EACH_SEAT(seat)
          SEAT(uint, place, seat) = places[skips_nans * SEAT(uint, count, seat) * wanted + round - 1];
        }
        Values low = round == 0 ? (Values)HIGHEST_RANK : (Values)0, high = round == 0 ? low : greatest,
               next = 0;
        do {
          Sides sides = {(Indices)0, (Values)0, (Values)ALL_ONES};
          const Values pivot = low + (high - low) / 2;
          FOR_EACH_STEP(first, 0) WITH_STEP(step, slice, first, take(&sides, &step, pivot));
          if (round == 0) {
            count = sides.count, greatest = sides.below;
            break;
          }
          const Condition is_met = sides.count == place + 1;
          next = CHOOSE_WIDE(is_met, sides.above, next);
          high = CHOOSE_WIDE(sides.count > place, sides.below, high);
          low = min(CHOOSE_WIDE(is_met, high, CHOOSE_WIDE(sides.count > place, low, sides.above)), high);
        } while (ANY(low < high));
        next = max(next, low);
        FOR_EACH_SEAT(seat) {
          if (!SEAT(int, leads, seat)) continue;
          global WIDE* own = found + SEAT(uint, slice, seat) * (1 + 2 * wanted);
          own[0] = SEAT(uint, count, seat);
          if (round > 0) own[2 * round - 1] = SEAT(WIDE, low, seat), own[2 * round] = SEAT(WIDE, next, seat);
        }
      }
    }
  count_group(tally);
}
