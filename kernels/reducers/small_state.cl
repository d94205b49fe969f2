// Saves and pools a state that fits in registers, for by_axis.cl. The reducer's file comes before this one,
// and has `combine`, and FIELDS(FIELD), which lists the types and names in its State.

#define DECLARE_SAVED(type, name) type name;
typedef struct {
  FIELDS(DECLARE_SAVED)
} Saved;
typedef Saved Room;

#define SAVE(type, name) saved->name = SEAT(type, state->name, seat);
void save(State* state, uint seat, global Saved* saved) { FIELDS(SAVE) }

#define RESTORE(type, name) SEAT(type, other.name, seat) = one.name;
void absorb(State* state, global const Saved* saved, Indices at, Condition wanted) {
  State other;
  start(&other);
  FOR_EACH_SEAT(seat) {
    if (!SEAT(int, wanted, seat)) continue;
    const Saved one = saved[SEAT(uint, at, seat)];
    FIELDS(RESTORE)
  }
  combine(state, &other);
}

#if CONTIGUOUS

// Widths and teams are powers of two.
#define POOL_FROM(distance, FROM_LATER_SEAT)                                  \
  if (layout->width <= distance && distance < layout->width * layout->team) { \
    State other;                                                              \
    FIELDS(FROM_LATER_SEAT)                                                   \
    combine(state, &other);                                                   \
  }
#define EIGHT_LATER(type, name) other.name = state->name.s89abcdef89abcdef;
#define FOUR_LATER(type, name) other.name = state->name.s45674567cdefcdef;
#define TWO_LATER(type, name) other.name = state->name.s23236767ababefef;
#define ONE_LATER(type, name) other.name = state->name.s1133557799bbddff;

INLINE void pool(State* state, const Layout* layout, const Seats* seats, local Room* room) {
  POOL_FROM(8, EIGHT_LATER)
  POOL_FROM(4, FOUR_LATER)
  POOL_FROM(2, TWO_LATER)
  POOL_FROM(1, ONE_LATER)
}

#else

#define HAND_OVER(type, name) room[ITEM].name = state->name;
#define TAKE_OVER(type, name) other.name = room[ITEM + members * layout->width].name;

void pool(State* state, const Layout* layout, const Seats* seats, local Room* room) {
  if (layout->team > 1) SYNCHRONIZE();
  for (uint members = layout->team / 2; members > 0; members /= 2) {
    if (seats->is_used && seats->member - members < members) {
      FIELDS(HAND_OVER)
    }
    SYNCHRONIZE();
    if (seats->is_used && seats->member < members) {
      State other;
      FIELDS(TAKE_OVER)
      combine(state, &other);
    }
  }
}

#endif
