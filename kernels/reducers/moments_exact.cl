// Statistics of any dtype, from exact sums in integers, rounded once. A seat is one work-item or one lane.
// Defines: RESULT_BITS.

// An element is a mantissa times 2^position. The positions start above limbs that quotients and roots need.
#define ROOM_BELOW (32 * 9)
#define POSITION_OF_ONE (IS_FLOAT ? TOP_EXPONENT / 2 + MANTISSA_BITS : 0)

#define RESULT_MANTISSA_BITS (RESULT_BITS == 64 ? 52 : RESULT_BITS == 32 ? 23 : 10)
#define RESULT_TOP_EXPONENT ((1 << (RESULT_BITS - 1 - RESULT_MANTISSA_BITS)) - 1)
#define RESULT_SIGN (1UL << (RESULT_BITS - 1))
#define RESULT_INFINITE ((ulong)RESULT_TOP_EXPONENT << RESULT_MANTISSA_BITS)
#define RESULT_NAN (RESULT_INFINITE | 1UL << (RESULT_MANTISSA_BITS - 1))

#define TOTALS (SUMS + PRODUCTS)
#define SUM totals[0]
#define PRODUCT totals[TOTALS - 1]

typedef struct {
  ulong count;
  uint specials;
  LongNumber totals[TOTALS];
} State;
typedef State Saved;
typedef int Room;

void start(State* state) {
  state->count = state->specials = 0;
  for (uint i = 0; i < TOTALS; ++i) clear(state->totals + i);
}

typedef struct {
  ulong mantissa;
  uint position;
  long sign;
} Parts;

Parts parts_of(WIDE x) {
  const bool negative = (IS_FLOAT || IS_SIGNED) && (x & SIGN) != 0;
  const uint position = IS_FLOAT ? max((uint)((x & MAGNITUDE) >> MANTISSA_BITS), 1u) : 0;
  const Bits mantissa = IS_FLOAT   ? (x & MAGNITUDE) - ((WIDE)(position - 1) << MANTISSA_BITS)
                        : negative ? 0 - x
                                   : x;
  const Parts parts = {mantissa, position, negative ? -1 : 0};
  return parts;
}

// Of a product that is not finite.
Bits special_product(WIDE x, WIDE y) {
  const WIDE smaller = min(x & MAGNITUDE, y & MAGNITUDE), larger = max(x & MAGNITUDE, y & MAGNITUDE);
  return smaller == 0 || larger > INFINITE ? QUIET_NAN : INFINITE | ((x ^ y) & SIGN);
}

INLINE void take_one(State* state, WIDE x, WIDE y) {
  if (IS_FLOAT && max(x & MAGNITUDE, y & MAGNITUDE) >= INFINITE) {
    state->specials |= special_of(PRODUCTS ? special_product(x, y) : x);
    return;
  }
  const Parts left = parts_of(x), right = parts_of(y);
  if (SUMS) add(&state->SUM, left.mantissa, ROOM_BELOW + left.position, left.sign, BITS == 64);
  if (!PRODUCTS) return;
  const uint position = ROOM_BELOW + left.position + right.position;
  const long sign = left.sign ^ right.sign;
  add(&state->PRODUCT, left.mantissa * right.mantissa, position, sign, BITS > 16);
  if (BITS == 64) add(&state->PRODUCT, mul_hi(left.mantissa, right.mantissa), position + 64, sign, true);
}

INLINE void take(State* state, const Step* step, const Layout* layout, const Settings* settings) {
#if !IS_FLOAT && !PRODUCTS && BITS < 64
  long sum = 0;
  FOR_EACH_ROW(k) sum += step->present[k] ? (long)(TYPE)step->x[k] : 0;
  add(&state->SUM, abs(sum), ROOM_BELOW, sum >> 63, true);
#else
#pragma unroll 1
  for (uint k = 0; k < DEPTH; ++k) {
    if (!are_counted(step, k)) continue;
    state->count += SKIPS_NANS;
    take_one(state, step->x[k], step->y[k]);
  }
#endif
}

void save(State* state, uint seat, global Saved* saved) {
  saved->count = state->count;
  saved->specials = state->specials;
  for (uint i = 0; i < TOTALS; ++i) {
    LongNumber* total = state->totals + i;
    carry(total);
    saved->totals[i].low = total->low, saved->totals[i].high = total->high;
    for (int at = total->low; at < total->high; ++at) saved->totals[i].limbs[at] = total->limbs[at];
  }
}

void absorb(State* state, global const Saved* saved, Indices place, Condition wanted) {
  if (!wanted) return;
  state->count += saved[place].count;
  state->specials |= saved[place].specials;
  for (uint i = 0; i < TOTALS; ++i) {
    global const LongNumber* other = saved[place].totals + i;
    if (other->low < other->high) cover(state->totals + i, other->low, other->high);
    for (int at = other->low; at < other->high; ++at) state->totals[i].limbs[at] += other->limbs[at];
  }
}

// Members add half digits to their slice's words, which then cannot overflow.
#define WORDS_PER_SLICE (2 * LIMBS * TOTALS + 5)
#define COUNT_WORDS (2 * LIMBS * TOTALS)
#define SPECIALS_WORD (COUNT_WORDS + 4)

void pool(State* state, const Layout* layout, const Seats* seats, local Room* room) {
#if !CONTIGUOUS
  if (layout->team == 1) return;
  SYNCHRONIZE();
  for (uint i = ITEM; i < layout->stack * layout->width * WORDS_PER_SLICE; i += ITEMS) room[i] = 0;
  SYNCHRONIZE();
  local int* words = room + seats->slice * WORDS_PER_SLICE;
  if (seats->is_used && seats->member > 0) {
    for (uint i = 0; i < TOTALS; ++i) {
      LongNumber* total = state->totals + i;
      carry(total);
      for (int at = total->low; at < total->high; ++at) {
        atomic_add(words + 2 * (i * LIMBS + at), (int)(total->limbs[at] & 0xffff));
        atomic_add(words + 2 * (i * LIMBS + at) + 1, (int)(total->limbs[at] >> 16));
      }
    }
    for (uint i = 0; SKIPS_NANS && i < 4; ++i)
      atomic_add(words + COUNT_WORDS + i, (int)(state->count >> 16 * i & 0xffff));
    if (state->specials != 0) atomic_or(words + SPECIALS_WORD, (int)state->specials);
  }
  SYNCHRONIZE();
  if (seats->is_used && seats->member == 0) {
    for (uint i = 0; i < TOTALS * LIMBS; ++i) {
      const long sum = words[2 * i] + words[2 * i + 1] * 0x10000L;
      if (sum == 0) continue;
      cover(state->totals + i / LIMBS, i % LIMBS, i % LIMBS + 1);
      state->totals[i / LIMBS].limbs[i % LIMBS] += sum;
    }
    for (uint i = 0; i < 4; ++i) state->count += (ulong)words[COUNT_WORDS + i] << 16 * i;
    state->specials |= words[SPECIALS_WORD];
  }
#endif
}

typedef JOIN(UNSIGNED_, RESULT_BITS) Result;
typedef ulong Results;
#define RESULT_OF(results, seat) (results)

// Of leading bits whose position 0 is worth 2^exponent. Ties go to even.
ulong nearest_float(Leading leading, int exponent) {
  if (leading.digits == 0) return 0;
  const int zeros = clz(leading.digits);
  const ulong digits = leading.digits << zeros | leading.is_inexact;
  const int field = exponent + leading.position + 63 - zeros + RESULT_TOP_EXPONENT / 2;
  const int dropped = 63 - RESULT_MANTISSA_BITS + max(1 - field, 0);
  if (field >= RESULT_TOP_EXPONENT) return RESULT_INFINITE;
  if (dropped > 64) return 0;
  const ulong kept = digits >> (dropped - 1) >> 1, rest = digits << (64 - dropped);
  return ((ulong)(max(field, 1) - 1) << RESULT_MANTISSA_BITS) + kept + (rest > (1UL << 63) - (kept & 1));
}

// True if it does not fit.
bool as_integer(LongNumber* total, bool negative, bool is_signed, ulong* result) {
  const int first = ROOM_BELOW / 32;
  if (total->high > first + 2 && total->high > total->low) return true;
  cover(total, first, first + 2);
  const ulong magnitude = total->limbs[first] | (ulong)total->limbs[first + 1] << 32;
  *result = negative ? 0 - magnitude : magnitude;
  return is_signed && magnitude > (ulong)LONG_MAX + negative;
}

// count * the sum of squares - the square of the sum
void make_spread(State* state, ulong count) {
  const LongNumber* sum = &state->SUM;
  take_sign(&state->SUM);
  take_sign(&state->PRODUCT);
  multiply(&state->PRODUCT, count);
  for (int i = sum->low; i < sum->high; ++i) {
    for (int j = sum->low; j < sum->high; ++j)
      add(&state->PRODUCT, (ulong)sum->limbs[i] * (ulong)sum->limbs[j], 32 * (i + j) - ROOM_BELOW, -1, true);
  }
}

Condition finish(State* state, const Settings* settings, Results* result) {
  const ulong count = SKIPS_NANS ? state->count : as_ulong(settings->length);
  const long freedom = (long)count - DDOF(settings);
  const bool divides = IS_VARIANCE || IS_MEAN(settings);
  *result = RESULT_NAN;
  if (state->specials != 0) {
    if (state->specials == SAW_INFINITY && !IS_VARIANCE) *result = RESULT_INFINITE;
    if (state->specials == SAW_MINUS_INFINITY) *result = RESULT_SIGN | RESULT_INFINITE;
    return false;
  }
  if (divides && count == 0) return false;

  if (IS_VARIANCE) make_spread(state, count);
  LongNumber* total = &state->PRODUCT;
  const bool negative = take_sign(total);
  const bool is_zero = total->low == total->high;
  if (!IS_FLOAT && !SQUARES && !divides)
    return as_integer(total, negative, HAS_SIGNED_RESULT(settings), result);
  if (IS_VARIANCE && freedom <= 0) {
    if (!SKIPS_NANS && !is_zero) *result = RESULT_INFINITE;
    return false;
  }

  // Enough digits to leave 55 bits.
  const int digits = 3 + 2 * (divides + IS_VARIANCE + IS_ROOT(settings));
  if (!is_zero && (divides || SQUARES)) cover(total, total->high - digits, total->high);
  bool lost = divides && divide(total, count);
  if (IS_VARIANCE) lost |= divide(total, freedom);
  Leading leading = leading_bits(total, IS_ROOT(settings));
  leading.is_inexact |= lost;
  const int exponent = -(int)(ROOM_BELOW + (1 + PRODUCTS) * POSITION_OF_ONE);
  *result =
      nearest_float(leading, IS_ROOT(settings) ? exponent / 2 : exponent) | (negative ? RESULT_SIGN : 0);
  return false;
}
