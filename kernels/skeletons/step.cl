// Follows the loader of seats.cl.

#define SIGNED_WIDE_8 int
#define SIGNED_WIDE_16 int
#define SIGNED_WIDE_32 int
#define SIGNED_WIDE_64 long
#define CHOOSE_WIDE(condition, yes, no) CHOOSE(JOIN(SIGNED_WIDE_, BITS), condition, yes, no)

typedef EACH(WIDE) Values;

// Past a slice's end its last row comes again, and is not `present`.
typedef struct {
  Values x[DEPTH], y[DEPTH];
  Indices row[DEPTH];
  Condition present[DEPTH];
} Step;

INLINE void load_step(Step* step, INPUTS, const Layout* layout, Indices slice, Indices first_row,
                      bool is_whole) {
  FOR_EACH_ROW(k) {
    const Indices row = first_row + k * layout->team;
    step->row[k] = is_whole ? row : AT_MOST(row, layout->rows - 1);
    step->present[k] = is_whole ? (Condition)-1 : row == step->row[k];
    const Operands operands = load(FROM, slice, step->row[k]);
    step->x[k] = CONVERT_EACH(WIDE, OF_SEATS(operands.x));
    step->y[k] = CONVERT_EACH(WIDE, OF_SEATS(operands.y));
  }
}

// Runs `work` on the seats' rows of one step. It is compiled twice, so that whole steps check nothing.
#define WITH_STEP(step, slice, first, work)                                  \
  {                                                                          \
    Step step;                                                               \
    if (layout.rows - (first) >= STEP_ROWS) {                                \
      load_step(&step, FROM, &layout, slice, (first) + seats.member, true);  \
      work;                                                                  \
    } else {                                                                 \
      load_step(&step, FROM, &layout, slice, (first) + seats.member, false); \
      work;                                                                  \
    }                                                                        \
  }

Condition are_nans(Values x) {
  return CONVERT_EACH(int, (x & (WIDE)MAGNITUDE) > (WIDE)(IS_FLOAT ? INFINITE : ALL_ONES));
}

// Unsigned integers in the elements' order, with -0 below +0. As in core/reducers/ranks.hpp.
Values rank_of(Values x) {
  if (!IS_FLOAT) return x ^ (WIDE)(IS_SIGNED ? SIGN : 0);
  return x ^ ((((WIDE)0 - (x >> (BITS - 1))) & (WIDE)ALL_ONES) | (WIDE)SIGN);
}

Values element_ranked(Values rank) {
  if (!IS_FLOAT) return rank_of(rank);
  return rank ^ ((((rank >> (BITS - 1)) - (WIDE)1) & (WIDE)ALL_ONES) | (WIDE)SIGN);
}
