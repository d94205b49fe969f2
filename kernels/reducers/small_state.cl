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

#define FROM_LATER_SEAT(type, name)                               \
  {                                                               \
    const EACH(type) twice[2] = {state->name, state->name};       \
    other.name = VECTOR(vload)(0, (const type*)twice + distance); \
  }

void pool(State* state, const Layout* layout, const Seats* seats, local Room* room) {
  for (uint distance = layout->team / 2 * layout->width; distance >= layout->width; distance /= 2) {
    State other;
    FIELDS(FROM_LATER_SEAT)
    combine(state, &other);
  }
}

#else

#define HAND_OVER(type, name) room[ITEM].name = state->name;
#define TAKE_OVER(type, name) other.name = room[ITEM + members * layout->width].name;

void pool(State* state, const Layout* layout, const Seats* seats, local Room* room) {
  if (layout->team > 1) SYNCHRONIZE();
  for (uint members = layout->team / 2; members > 0; members /= 2) {
    if (seats->member - members < members) {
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
