// Statistics of float32s, in doubles and with a bound on their error. A result is sure if all that the bound
// allows rounds to the same float; the host gets the others from exact sums. u below is 2^-53.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#if DEPTH > 8
#error "The bounds are for steps of up to 8 rows."
#endif

typedef EACH(double) Doubles;

// A sum is the two doubles `name` and `name_low`. A variance sums the differences from `origin`, and their
// squares; anything else is one sum, which is off by at most `error`.
#if IS_VARIANCE
#define OWN_FIELDS(FIELD) FIELD(double, squares) FIELD(double, squares_low) FIELD(uint, origin)
#else
#define OWN_FIELDS(FIELD) FIELD(double, error)
#endif
#if SKIPS_NANS
#define FIELDS(FIELD) FIELD(double, sum) FIELD(double, sum_low) OWN_FIELDS(FIELD) FIELD(Count, count)
#else
#define FIELDS(FIELD) FIELD(double, sum) FIELD(double, sum_low) OWN_FIELDS(FIELD)
#endif
#define DECLARE(type, name) EACH(type) name;
typedef struct {
  FIELDS(DECLARE)
} State;

#define CLEAR(type, name) state->name = 0;
void start(State* state){FIELDS(CLEAR)}

Doubles real_of(Values x) {
  return CONVERT_EACH(double, AS_EACH(float, x));
}

// Gives what the rounding of the sum lost, exactly (Knuth's TwoSum).
Doubles add_to(Doubles* sum, Doubles term) {
  const Doubles old = *sum, both = *sum = old + term, taken = both - old;
  return (old - (both - taken)) + (term - taken);
}

Doubles total_of(const Doubles terms[DEPTH]) {
  Doubles sums[DEPTH];
  FOR_EACH_ROW(k) sums[k] = terms[k];
#pragma unroll
  for (uint count = DEPTH / 2; count > 0; count /= 2) {
#pragma unroll
    for (uint k = 0; k < count; ++k) sums[k] += sums[k + count];
  }
  return sums[0];
}

#if IS_VARIANCE

// Any number would do, but one of the slice's own keeps the two sums from cancelling. Later pieces keep it.
#define ORIGIN origin_of
Values origin_of(INPUTS, const Layout* layout, Indices slice) {
  Values origin = OF_SEATS(load(FROM, slice, (Indices)(layout->rows / 2)).x);
  for (uint eighth = 0; SKIPS_NANS && eighth < 8 && ANY(are_nans(origin)); ++eighth) {
    const Values other = OF_SEATS(load(FROM, slice, (Indices)(layout->rows / 8 * eighth)).x);
    origin = are_nans(origin) ? other : origin;
  }
  return are_nans(origin) ? (Values)0 : origin;
}

#else

void add_keeping_error(State* state, Doubles term) {
  state->error += fabs(add_to(&state->sum_low, add_to(&state->sum, term)));
}

#endif

INLINE void take(State* state, const Step* step, const Layout* layout, const Settings* settings) {
  Doubles terms[DEPTH], squares = 0, sizes = 0;
  Values least = UINT_MAX, most = 0;  // of the magnitudes, doubled; zeros are never the least
  Indices count = 0;
  FOR_EACH_ROW(k) {
    const Condition counted = are_counted(step, k);
    count += counted ? (Indices)1 : (Indices)0;
#if IS_VARIANCE
    terms[k] = real_of(counted ? step->x[k] : state->origin) - real_of(state->origin);
    squares = fma(terms[k], terms[k], squares);
#else
    const Values x = counted ? step->x[k] : (Values)0, y = counted ? step->y[k] : (Values)0;
    terms[k] = PRODUCTS ? real_of(x) * real_of(y) : real_of(x);
    sizes += fabs(terms[k]);
    least = min(least, x + x - 1);
    most = max(most, x + x);
#endif
  }
  const Doubles total = total_of(terms);
#if SKIPS_NANS
  state->count += CONVERT_EACH(Count, count);
#endif
#if IS_VARIANCE
  state->sum_low += add_to(&state->sum, total);
  state->squares_low += add_to(&state->squares, squares);
#else
  add_keeping_error(state, total);
  // Three rounds of adding lose under 4u of the sizes. 8 floats within 26 powers of two lose nothing.
  const Values largest = most >> 24 > (least >> 24) + 26 ? most >> 1 : (Values)0;
  state->error += PRODUCTS ? (SQUARES ? total : sizes) * 0x1p-51 : real_of(largest) * 0x1p-48;
#endif
}

void combine(State* state, const State* other) {
#if SKIPS_NANS
  state->count += other->count;
#endif
#if IS_VARIANCE
  state->origin |= other->origin;
  state->sum_low += add_to(&state->sum, other->sum) + other->sum_low;
  state->squares_low += add_to(&state->squares, other->squares) + other->squares_low;
#else
  add_keeping_error(state, other->sum);
  state->error += fabs(add_to(&state->sum_low, other->sum_low)) + other->error;
#endif
}

typedef uint Result;
typedef Indices Results;
#define RESULT_OF(results, seat) SEAT(uint, results, seat)

Indices rounded(Doubles real) {
  const Indices bits = AS_EACH(uint, CONVERT_EACH(float, real));
  return are_nans(bits) ? (Indices)QUIET_NAN : bits;
}

// No finite floats overflow a double, so a sum that is not finite is right as it is.
Condition finish(State* state, const Settings* settings, Results* results) {
#if SKIPS_NANS
  const Doubles count = CONVERT_EACH(double, state->count);
#else
  const Doubles count = (double)as_ulong(settings->length);
#endif
#if IS_VARIANCE
  // With up to 2^26 steps to a seat, `squares` is off by 12u of itself, and `sum` by 6u of its terms' sizes,
  // whose square is at most count * squares. That makes 27u; the rest of the margin is for what follows.
  const Doubles sum = state->sum + state->sum_low, squares = state->squares + state->squares_low;
  const Doubles spread = squares - sum * sum / count, margin = squares * 0x1p-47;
  Doubles freedom = count - (double)DDOF(settings);
  freedom = freedom > 0 ? freedom : (Doubles)(SKIPS_NANS ? NAN : 0.0);
  const Doubles lowest = spread - margin;
  Doubles below = (lowest < 0 ? (Doubles)0 : lowest) / freedom, above = (spread + margin) / freedom;
#else
  const EACH(long) is_finite = fabs(state->sum) < INFINITY;
  Doubles value = state->sum;
  const Doubles lost = add_to(&value, state->sum_low);
  Doubles error = state->error * 2;
  EACH(long) is_exact = (lost == 0) & (error == 0);
  value = is_finite ? value : state->sum;
  if (IS_MEAN(settings)) {
    const Doubles mean = value / count;
    is_exact &= fma(mean, count, -value) == 0;
    value = mean, error /= count;
  }
  const Doubles margin = is_exact | !is_finite ? (Doubles)0 : error + fabs(value) * 0x1p-50;
  Doubles below = value - margin, above = value + margin;
  if (SQUARES) below = value * (1 - 0x1p-48), above = value * (1 + 0x1p-48);
#endif
  if (IS_ROOT(settings)) below = sqrt(below), above = sqrt(above);
  *results = rounded(below);
  return *results != rounded(above);
}
