// Integers of up to LIMBS digits of 32 bits. A limb is a long, so that carries can wait. Only the limbs from
// `low` up to `high` exist, so that the work follows the spread of what is added, and not the dtype's range.

typedef struct {
  int low, high;
  long limbs[LIMBS];
} LongNumber;

#define DIGIT 0xffffffffL

void clear(LongNumber* number) { number->low = number->high = 0; }

void cover(LongNumber* number, int low, int high) {
  if (low >= number->low && high <= number->high) return;
  if (number->low == number->high) number->low = number->high = low;
  while (number->low > low) number->limbs[--number->low] = 0;
  while (number->high < high) number->limbs[number->high++] = 0;
}

// Adds magnitude * 2^position, or takes it away for a `sign` of -1 in place of 0. 2^29 of these fit between
// carries. A magnitude that is not `wide` has up to 32 bits.
void add(LongNumber* number, ulong magnitude, uint position, long sign, bool wide) {
  if (magnitude == 0) return;
  const int at = position / 32, shift = position % 32;
  cover(number, at, at + (wide ? 3 : 2));
  const ulong low = magnitude << shift;
  number->limbs[at] += ((long)(low & DIGIT) ^ sign) - sign;
  number->limbs[at + 1] += ((long)(low >> 32) ^ sign) - sign;
  if (wide) number->limbs[at + 2] += ((long)(magnitude >> 1 >> (63 - shift)) ^ sign) - sign;
}

// Leaves a digit in each limb, but for the highest, which has the sign and fits an int.
void carry(LongNumber* number) {
  for (int at = number->low; at < number->high; ++at) {
    const long limb = number->limbs[at];
    if (at + 1 == number->high && limb == (int)limb) return;
    cover(number, at, at + 2);
    number->limbs[at] = limb & DIGIT;
    number->limbs[at + 1] += limb >> 32;
  }
}

// Leaves its magnitude's digits, with no zero on top. True if it was negative.
bool take_sign(LongNumber* number) {
  carry(number);
  const bool negative = number->high > number->low && number->limbs[number->high - 1] < 0;
  if (negative) {
    for (int at = number->low; at < number->high; ++at) number->limbs[at] = -number->limbs[at];
    carry(number);
  }
  while (number->high > number->low && number->limbs[number->high - 1] == 0) --number->high;
  return negative;
}

// The rest take a magnitude.

void multiply(LongNumber* number, ulong factor) {
  for (int at = number->high - 1, low = number->low; at >= low; --at) {
    const ulong digit = number->limbs[at];
    number->limbs[at] = 0;
    add(number, digit * (factor & DIGIT), 32 * at, 0, true);
    add(number, digit * (factor >> 32), 32 * at + 32, 0, true);
  }
}

// Rounds down, at the lowest limb that exists. True if that lost anything. The divisor is below 2^48.
bool divide(LongNumber* number, ulong divisor) {
  const int bits = divisor > DIGIT ? 16 : 32;
  ulong rest = 0;
  for (int at = number->high - 1; at >= number->low; --at) {
    ulong digit = 0;
    for (int shift = 32 - bits; shift >= 0; shift -= bits) {
      rest = rest << bits | (number->limbs[at] >> shift & DIGIT >> (32 - bits));
      const ulong part = rest / divisor;
      digit |= part << shift;
      rest -= part * divisor;
    }
    number->limbs[at] = digit;
  }
  return rest != 0;
}

// `digits` times 2^position is the value rounded down to 55 bits or more, or all that its limbs give.
typedef struct {
  ulong digits;
  int position;
  bool is_inexact;
} Leading;

// Of the number, or of its square root.
Leading leading_bits(const LongNumber* number, bool of_root) {
  const int bits = of_root ? 2 : 8;
  ulong digits = 0, rest = 0, left_out = 0;
  int position = 32 * number->high;
  for (int at = number->high - 1; at >= number->low; --at) {
    uint digit = number->limbs[at];
    for (; position > 32 * at && digits >> 55 == 0; position -= bits, digit <<= bits) {
      const uint next = digit >> (32 - bits);
      if (of_root) {
        const ulong trial = digits << 2 | 1;
        rest = rest << 2 | next;
        digits = digits << 1 | (rest >= trial);
        if (rest >= trial) rest -= trial;
      } else {
        digits = digits << bits | next;
      }
    }
    left_out |= digit;
  }
  const Leading leading = {digits, of_root ? position / 2 : position, (rest | left_out) != 0};
  return leading;
}
