// Deals out the work of a reduction by axis. A slice is the elements that give one result, and its rows
// number them. A group takes a tile of neighbouring slices, and each of its seats takes some rows of one. On
// a GPU a seat is a work-item. On a CPU it is a lane, and one work-item is the whole group. Defines: SEATS,
// the lanes in use, 1 or 16; DEPTH, the rows that a seat has in flight.
//
// Elements come from the loader, which core/lower/loader.cpp writes for each expression:
//   INPUTS, FROM                        its parameters, and their names
//   Operands load(FROM, slice, row)     x, and the y that a dot product multiplies it by

// For a step's functions: PoCL would call them, and pass the step through memory.
#define INLINE __attribute__((always_inline))

// As in core/lower/layout.hpp.
typedef struct {
  uint2 first_row;  // of this piece, in 64 bits
  uint slices, rows;
  // Seats are numbered through `width` slices, then the `team` that shares each, then a `stack` of such.
  uint width, team, stack;
  uint strip;   // a seat takes so many slices side by side, so that a CPU reads long runs
  uint chunks;  // the groups that share a tile's rows
  uint tiles;
} Layout;

// A value for each seat. A condition is 0, or else whatever a comparison gives.
#if SEATS == 1
#define EACH(type) type
#define SEAT_NUMBERS 0u
#define ANY(condition) (condition)
#define CHOOSE(signed_type, condition, yes, no) ((condition) ? (yes) : (no))
#define OF_SEATS(vector) (vector).s0
#else
#define EACH(type) VECTOR(type)
#define SEAT_NUMBERS (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define ANY(condition) (FOLD(EITHER, condition) != 0)
#define CHOOSE(signed_type, condition, yes, no) (CONVERT_EACH(signed_type, condition) ? (yes) : (no))
#define OF_SEATS(vector) (vector)
#endif
#define AS_EACH(type, value) JOIN(as_, EACH(type))(value)
#define CONVERT_EACH(type, value) JOIN(convert_, EACH(type))(value)
#define FOR_EACH_SEAT(seat) for (uint seat = 0; seat < SEATS; ++seat)
#define SEAT(type, values, seat) ((type*)&(values))[seat]

typedef EACH(uint) Indices;
typedef EACH(int) Condition;
// Oclgrind, which checks these kernels, gets the min of a vector and a scalar wrong.
#define AT_MOST(indices, limit) min(indices, (Indices)(limit))

// Defines `name`, which reads an array at each seat's place. Places that follow each other take one load.
#if SEATS == 1
#define DEFINE_FETCH(name, type) \
  INLINE VECTOR(type) name(global const type* array, Indices at) { return (VECTOR(type))array[at]; }
#else
#define DEFINE_FETCH(name, type)                                                           \
  INLINE VECTOR(type) name(global const type* array, Indices at) {                         \
    if (!ANY((at - SEAT_NUMBERS) ^ at.s0)) {                                               \
      PREFETCH(array + at.s0);                                                             \
      return VECTOR(vload)(0, array + at.s0);                                              \
    }                                                                                      \
    if (!ANY(at ^ at.s0)) return (VECTOR(type))array[at.s0];                               \
    LANES_OF(type) values;                                                                 \
    _Pragma("unroll") FOR_EACH_SEAT(seat) values.lane[seat] = array[SEAT(uint, at, seat)]; \
    return values.all;                                                                     \
  }
#endif

#if CONTIGUOUS
#define ITEM 0u
#define ITEMS 1u
#define IS_AT_WORK (get_local_id(0) == 0)
#define SYNCHRONIZE()
#else
#define ITEM ((uint)get_local_id(0))
#define ITEMS GROUP_SIZE
#define IS_AT_WORK true
#define SYNCHRONIZE() barrier(CLK_LOCAL_MEM_FENCE)
#endif

// A seat that has nothing to do repeats another's work, and keeps it to itself.
typedef struct {
  Indices slice;  // within its tile
  Indices member;
  Condition is_used;
} Seats;

Seats seats_in(const Layout* layout) {
  const Indices number = ITEM * SEATS + SEAT_NUMBERS, level = number / (layout->width * layout->team);
  const Seats seats = {AT_MOST(level, layout->stack - 1) * layout->width + number % layout->width,
                       number / layout->width % layout->team, level < layout->stack};
  return seats;
}

#define SEATED_SLICES (layout.stack * layout.width)
#define GROUPS_PER_CHUNK ((uint)get_num_groups(0) / layout.chunks)
#define CHUNK ((uint)get_group_id(0) / GROUPS_PER_CHUNK)
#define GROUP_IN_CHUNK ((uint)get_group_id(0) % GROUPS_PER_CHUNK)
#define STEP_ROWS (DEPTH * layout.team)

// FOR_EACH_STEP names a step's first row.
#if CONTIGUOUS
#define SHARE(count, parts) (((count) + (parts)-1) / (parts))
#define FOR_OWN_SHARE(at, count, size, part, parts)                                             \
  for (uint length = SHARE(SHARE(count, size), parts) * (size), at = min((part)*length, count), \
            end = at + min(length, (count)-at);                                                 \
       at < end; at += (size))
#else
#define FOR_OWN_SHARE(at, count, size, part, parts) \
  for (uint at = (part) * (size), jump = (parts) * (size); at < (count); at += jump)
#endif
#define FOR_EACH_TILE(tile) FOR_OWN_SHARE(tile, layout.tiles, 1u, GROUP_IN_CHUNK, GROUPS_PER_CHUNK)
#define FOR_EACH_STEP(step, chunk) FOR_OWN_SHARE(step, layout.rows, STEP_ROWS, chunk, layout.chunks)
#define FOR_EACH_ROW(k) _Pragma("unroll") for (uint k = 0; k < DEPTH; ++k)
