// The kernels of a reduction by axis. The reducer's file comes before this one, and has:
//   State, Saved                               what a seat has gathered, and that in memory
//   void start(State*)
//   void take(State*, const Step*, const Layout*, const Settings*)
//   void absorb(State*, saved, at, wanted)     merges in what is saved at each seat's place
//   void save(State*, seat, Saved*)
//   void pool(State*, layout, seats, room)     merges each team into its first member
//   Condition finish(State*, const Settings*, Results*)     true where it has no sure result
//   Result, Results, RESULT_OF(Results, seat)
//   ORIGIN                                     if all that gather a slice must agree on an `origin` first
// Defines: STRIP, the most that a layout may ask for.

#define FOR_EACH_IN_STRIP(j) for (uint j = 0; j < (STRIP == 1 ? 1 : layout.strip); ++j)
#define SLICE(tile, j) (((tile)*layout.strip + (j)) * SEATED_SLICES + seats.slice)
#define WITHIN(slice) AT_MOST(slice, layout.slices - 1)

// Where a launch leaves its work.
typedef struct {
  global Saved* states;  // unless it finishes
  global Result* results;
  global uint* doubts;  // their count, and the first slices that have no sure result
} Outlet;

INLINE void conclude(State* state, Indices slice, const Layout* layout, const Seats* seats,
                     const Settings* settings, const Outlet* outlet, uint chunk) {
  Condition leads = seats->is_used & (seats->member == 0) & (slice < layout->slices);
  if (!ANY(leads)) return;
  if (!settings->finishes) {
    FOR_EACH_SEAT(seat) {
      if (SEAT(int, leads, seat))
        save(state, seat, outlet->states + chunk * layout->slices + SEAT(uint, slice, seat));
    }
    return;
  }
  Results results;
  Condition doubted = finish(state, settings, &results) & leads;
  FOR_EACH_SEAT(seat) {
    if (SEAT(int, leads, seat)) outlet->results[SEAT(uint, slice, seat)] = RESULT_OF(results, seat);
  }
  if (!ANY(doubted)) return;
  FOR_EACH_SEAT(seat) {
    if (!SEAT(int, doubted, seat)) continue;
    const uint place = atomic_inc(outlet->doubts);
    if (place < LISTED_DOUBTS) outlet->doubts[1 + place] = SEAT(uint, slice, seat);
  }
}

// `earlier` has the states that the pieces before this one left, if there were any.
#define OUTPUTS                                                                                         \
  Layout layout, Settings settings, global const Saved *earlier, global void *out, global uint *doubts, \
      local Room *room, global uint *tally

KERNEL void gather(INPUTS, OUTPUTS) {
  const Seats seats = seats_in(&layout);
  const Outlet outlet = {out, out, doubts};
  const uint chunk = CHUNK;
  if (IS_AT_WORK) FOR_EACH_TILE(tile) {
      State states[STRIP];
      FOR_EACH_IN_STRIP(j) {
        start(states + j);
#ifdef ORIGIN
        Indices slice = WITHIN(SLICE(tile, j));
        if (HAS_EARLIER(&layout)) {
          FOR_EACH_SEAT(seat) SEAT(uint, states[j].origin, seat) = earlier[SEAT(uint, slice, seat)].origin;
        } else {
          states[j].origin = ORIGIN(FROM, &layout, slice);
        }
#endif
      }
      FOR_EACH_STEP(first, chunk) {
        FOR_EACH_IN_STRIP(j)
        WITH_STEP(step, WITHIN(SLICE(tile, j)), first, take(states + j, &step, &layout, &settings));
      }
      FOR_EACH_IN_STRIP(j) {
        pool(states + j, &layout, &seats, room);
        conclude(states + j, SLICE(tile, j), &layout, &seats, &settings, &outlet, chunk);
      }
    }
  count_group(tally);
}

// The layout's rows are the chunks that `gather` saved.
KERNEL void merge(global const Saved* gathered, OUTPUTS) {
  const Seats seats = seats_in(&layout);
  const Outlet outlet = {out, out, doubts};
  if (IS_AT_WORK) FOR_EACH_TILE(tile) {
      const Indices slice = WITHIN(SLICE(tile, 0));
      State state;
      start(&state);
      if (HAS_EARLIER(&layout)) absorb(&state, earlier, slice, seats.member == 0);
      for (uint first = 0; first < layout.rows; first += layout.team) {
        const Indices chunk = first + seats.member;
        absorb(&state, gathered, AT_MOST(chunk, layout.rows - 1) * layout.slices + slice,
               chunk < layout.rows);
      }
      pool(&state, &layout, &seats, room);
      conclude(&state, SLICE(tile, 0), &layout, &seats, &settings, &outlet, 0);
    }
  count_group(tally);
}
