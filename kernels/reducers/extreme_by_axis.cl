// min, max, argmin and argmax, as a search for the lowest rank. Defines: WITH_INDEX, SKIPS_NANS.

#define SEEKS_LARGEST(settings) ((settings)->flags != 0)
#define NAN_RANK ((WIDE)(SKIPS_NANS ? ALL_ONES : 0))

#if WITH_INDEX
#define FIELDS(FIELD) FIELD(WIDE, rank) FIELD(Count, index)
#else
#define FIELDS(FIELD) FIELD(WIDE, rank)
#endif
#define DECLARE(type, name) EACH(type) name;
typedef struct {
  FIELDS(DECLARE)
} State;

// The worst rank stays only if every element has it, and then index 0 is right.
void start(State* state) {
  state->rank = ALL_ONES;
#if WITH_INDEX
  state->index = 0;
#endif
}

WIDE flip_for(const Settings* settings) { return SEEKS_LARGEST(settings) ? ALL_ONES : 0; }

// A seat meets its rows in rising order, so the first of equals stays. A row that comes again does no harm.
INLINE void take(State* state, const Step* step, const Layout* layout, const Settings* settings) {
  FOR_EACH_ROW(k) {
    Values x = step->x[k];
    if (IS_FLOAT && WITH_INDEX) x = x == (WIDE)SIGN ? (Values)0 : x;
    const Values rank = CHOOSE_WIDE(are_nans(x), (Values)NAN_RANK, rank_of(x) ^ flip_for(settings));
#if WITH_INDEX
    const EACH(Count) index = FROM_WORDS(Count, layout->first_row) + CONVERT_EACH(Count, step->row[k]);
    state->index = CHOOSE(SignedCount, rank < state->rank, index, state->index);
#endif
    state->rank = min(state->rank, rank);
  }
}

void combine(State* state, const State* other) {
#if WITH_INDEX
  const EACH(Count) first = min(state->index, other->index);
  const EACH(Count) better = CHOOSE(SignedCount, other->rank < state->rank, other->index, state->index);
  state->index = CHOOSE(SignedCount, other->rank == state->rank, first, better);
#endif
  state->rank = min(state->rank, other->rank);
}

#if WITH_INDEX

typedef uint2 Result;
typedef EACH(Count) Results;
#define RESULT_OF(results, seat) \
  (uint2)((uint)SEAT(Count, results, seat), (uint)(SEAT(Count, results, seat) >> 16 >> 16))

Condition finish(State* state, const Settings* settings, Results* results) {
  *results = state->index;
  return SKIPS_NANS ? CONVERT_EACH(int, state->rank == NAN_RANK) : (Condition)0;
}

#else

typedef Bits Result;
typedef Values Results;
#define RESULT_OF(results, seat) SEAT(WIDE, results, seat)

Condition finish(State* state, const Settings* settings, Results* results) {
  *results = element_ranked(state->rank ^ flip_for(settings));
  if (IS_FLOAT) *results = state->rank == NAN_RANK ? (Values)QUIET_NAN : *results;
  return (Condition)0;
}

#endif
