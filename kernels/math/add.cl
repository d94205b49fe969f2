// IEEE 754 addition in integers, for a device whose own is missing or falls short.
// Mantissas get three more bits for the rounding; the last says whether anything was shifted out.
#define EXTRA 3

Vector OWN(shift_keeping_trace)(Vector mantissa, Vector count) {
  const Vector shifted = mantissa >> count;
  return shifted | min(mantissa - (shifted << count), (Vector)1);
}

Vector OWN(add_bits)(Vector x, Vector y) {
  const Vector one = 1;
  const Vector big = max(x & MAGNITUDE, y & MAGNITUDE), small = min(x & MAGNITUDE, y & MAGNITUDE);
  const VECTOR(SIGNED) opposed = (x ^ y) >= SIGN;
  const Vector sign = select(y, x, (x & MAGNITUDE) == big) & SIGN;

  // Exponents less one, so that a mantissa's leading bit makes up for it when the two are added.
  const Vector exponent = max(big >> MANTISSA_BITS, one) - one;
  const Vector small_exponent = max(small >> MANTISSA_BITS, one) - one;
  const Vector left = (big - (exponent << MANTISSA_BITS)) << EXTRA;
  const Vector right = OWN(shift_keeping_trace)((small - (small_exponent << MANTISSA_BITS)) << EXTRA,
                                                min(exponent - small_exponent, (Vector)(BITS - 1)));
  const Vector sum = select(left + right, left - right, opposed);

  // The leading bit goes to where a carry would have put it, unless the sum is a denormal.
  const Vector shift = min(clz(sum) - (Vector)(BITS - MANTISSA_BITS - EXTRA - 2), exponent + one);
  const Vector aligned = sum << shift;
  const Vector odd = (aligned >> (EXTRA + 1)) & one;
  const Vector rounded = (aligned + (Vector)((1 << EXTRA) - 1) + odd) >> (EXTRA + 1);
  const Vector magnitude = min(((exponent + one - shift) << MANTISSA_BITS) + rounded, (Vector)INFINITE);

  const Vector finite = select(sign | magnitude, x & y & SIGN, sum == (Vector)0);
  const Vector special = select(sign | big, (Vector)QUIET_NAN, opposed & (small == INFINITE));
  return select(finite, special, big >= INFINITE);
}
