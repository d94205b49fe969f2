// Division and powers of integers, as NumPy has them: a quotient is rounded down, and one by 0 is 0.

Bits OWN(floor_quotient)(Bits x, Bits y) {
  if (y == 0) return 0;
#if IS_SIGNED
  if (y == ALL_ONES) return 0 - x;  // the one division that can overflow
  const SIGNED left = x, right = y;
  return left / right - (left % right != 0 && (left < 0) != (right < 0));
#else
  return x / y;
#endif
}

Bits OWN(floor_remainder)(Bits x, Bits y) { return y == 0 ? 0 : x - (WIDE)y * OWN(floor_quotient)(x, y); }

Bits OWN(raised)(WIDE base, Bits exponent) {
  WIDE power = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) power *= exponent & 1 ? base : 1;
  return power;
}
