// Between one dtype and the numbers of unpacked.cl.

#if IS_FLOAT

#define BIAS ((int)TOP_EXPONENT / 2)
#define PRECISION (MANTISSA_BITS + 1)

Unpacked OWN(unpack)(Bits x) {
  const uint negative = x >> (BITS - 1);
  const Digits magnitude = x & MAGNITUDE;
  if (magnitude >= INFINITE)
    return normalized(negative, LEADING, magnitude == INFINITE ? INFINITE_EXPONENT : NAN_EXPONENT);
  const int field = max((int)(magnitude >> MANTISSA_BITS), 1);
  return normalized(negative, magnitude - ((Digits)(field - 1) << MANTISSA_BITS),
                    field - BIAS + WIDTH - PRECISION);
}

// Rounds to nearest, with ties to even.
Bits OWN(pack)(Unpacked x) {
  if (IS_NO_NUMBER(x)) return QUIET_NAN;
  const Bits sign = x.negative ? SIGN : 0;
  const int field = x.exponent + BIAS, dropped = WIDTH - PRECISION + max(1 - field, 0);
  if (field >= (int)TOP_EXPONENT) return sign | INFINITE;
  if (dropped > WIDTH) return sign;
  const Digits kept = x.digits >> (dropped - 1) >> 1, rest = x.digits << (WIDTH - dropped);
  // The leading bit, or a carry out of it, completes the exponent field.
  return sign | (((Digits)(max(field, 1) - 1) << MANTISSA_BITS) + kept + (rest > LEADING - (kept & 1)));
}

#else

Unpacked OWN(unpack)(Bits x) {
  const uint negative = IS_SIGNED ? x >> (BITS - 1) : 0;
  return normalized(negative, (Bits)(negative ? 0 - x : x), WIDTH - 1);
}

// Rounds towards 0, and saturates. A NaN becomes 0.
Bits OWN(pack)(Unpacked x) {
  if (x.exponent < 0 || IS_NO_NUMBER(x)) return 0;
  const Digits most = x.negative ? (IS_SIGNED ? SIGN : 0) : (IS_SIGNED ? MAGNITUDE : ALL_ONES);
  const Digits magnitude = x.exponent >= BITS ? most : min(x.digits >> (WIDTH - 1 - x.exponent), most);
  return x.negative ? 0 - magnitude : magnitude;
}

#endif
