// IEEE 754 arithmetic in integers, for a device whose own is missing or falls short, on numbers of any dtype
// that pack.cl has taken apart. Defines: Digits, an unsigned type as wide as the program's widest dtype.

#define WIDTH ((int)sizeof(Digits) * 8)
#define LEADING ((Digits)1 << (WIDTH - 1))
#define INFINITE_EXPONENT (1 << 20)
#define NAN_EXPONENT (1 << 21)

// `digits` is 0, or its leading bit is set and worth 2^exponent. Its lowest is also set if any were left out.
typedef struct {
  Digits digits;
  int exponent;
  uint negative;
} Unpacked;

// `exponent` is that of the highest bit of `digits`, set or not.
Unpacked normalized(uint negative, Digits digits, int exponent) {
  const int zeros = clz(digits | 1);
  const Unpacked x = {digits << zeros, digits == 0 ? -INFINITE_EXPONENT : exponent - zeros, negative};
  return x;
}

#define ZERO_WITH(negative) normalized(negative, 0, 0)
#define INFINITY_WITH(negative) normalized(negative, LEADING, INFINITE_EXPONENT)
#define NOT_A_NUMBER normalized(0, LEADING, NAN_EXPONENT)
#define IS_ZERO(x) (x.digits == 0)
#define IS_INFINITY(x) (x.exponent == INFINITE_EXPONENT)
#define IS_NO_NUMBER(x) (x.exponent == NAN_EXPONENT)

Unpacked product(Unpacked x, Unpacked y) {
  const uint negative = x.negative ^ y.negative;
  const bool zero = IS_ZERO(x) || IS_ZERO(y), infinite = IS_INFINITY(x) || IS_INFINITY(y);
  if (IS_NO_NUMBER(x) || IS_NO_NUMBER(y) || (zero && infinite)) return NOT_A_NUMBER;
  if (infinite) return INFINITY_WITH(negative);
  const Digits high = mul_hi(x.digits, y.digits), low = x.digits * y.digits;
  return normalized(negative, high | (low != 0), x.exponent + y.exponent + 1);
}

// `precision` is the dtype's, in bits. Two more are worked out, for the rounding.
Unpacked quotient(Unpacked x, Unpacked y, int precision) {
  const uint negative = x.negative ^ y.negative;
  const bool zero = IS_ZERO(x) || IS_INFINITY(y), infinite = IS_INFINITY(x) || IS_ZERO(y);
  if (IS_NO_NUMBER(x) || IS_NO_NUMBER(y) || (zero && infinite)) return NOT_A_NUMBER;
  if (zero) return ZERO_WITH(negative);
  if (infinite) return INFINITY_WITH(negative);
  const Digits divisor = y.digits >> 1;
  Digits rest = x.digits >> 1, digits = 0;
#pragma unroll 1
  for (Digits bit = LEADING; bit >= LEADING >> (precision + 1); bit >>= 1, rest <<= 1) {
    if (rest >= divisor) rest -= divisor, digits |= bit;
  }
  return normalized(negative, digits | (rest != 0), x.exponent - y.exponent);
}

Unpacked root(Unpacked x, int precision) {
  if (x.negative && !IS_ZERO(x)) return NOT_A_NUMBER;
  if (IS_ZERO(x) || x.exponent >= INFINITE_EXPONENT) return x;
  const Digits one = LEADING >> 3;  // what is left of the square stays below 16
  Digits rest = x.digits >> (3 - (x.exponent & 1)), digits = 0;
#pragma unroll 1
  for (Digits bit = one; bit >= one >> precision; bit >>= 1, rest <<= 1) {
    if (rest >= 2 * digits + bit) rest -= 2 * digits + bit, digits |= bit;
  }
  return normalized(0, digits << 3 | (rest != 0), x.exponent >> 1);
}

// As C's fmod.
Unpacked left_over(Unpacked x, Unpacked y, int precision) {
  if (x.exponent >= INFINITE_EXPONENT || IS_NO_NUMBER(y) || IS_ZERO(y)) return NOT_A_NUMBER;
  if (x.exponent < y.exponent) return x;
  const int spare = WIDTH - precision;
  const Digits divisor = y.digits >> spare;
  Digits rest = x.digits >> spare;
  int distance = x.exponent - y.exponent;
  do {
    rest = (rest << min(distance, spare)) % divisor;
    distance -= spare;
  } while (distance > 0);
  return normalized(x.negative, rest, y.exponent + spare);
}

// To a whole number: down for a direction of -1, up for 1, and to the nearest even for 0.
Unpacked whole(Unpacked x, int direction) {
  if (IS_ZERO(x) || x.exponent >= WIDTH - 1) return x;
  const Digits kept = x.exponent < 0 ? 0 : x.digits >> (WIDTH - 1 - x.exponent);
  const Digits rest = x.exponent < -1 ? 1 : x.digits << (x.exponent + 1);
  const bool away = direction == 0 ? rest > LEADING - (kept & 1) : rest != 0 && x.negative == (direction < 0);
  return normalized(x.negative, kept + away, WIDTH - 1);
}
