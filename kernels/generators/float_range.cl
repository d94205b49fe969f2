// A range of floats: the true start + i * step, rounded once. Both come as two's-complement integers of
// LIMBS words, lowest first, that count units of 2^position; a float's position is its exponent field.

#define LIMBS (BITS == 64 ? 5 : 3)
#define FOR_EACH_LIMB(k) _Pragma("unroll") for (int k = 0; k < LIMBS; ++k)

typedef union {
  uint8 all;
  uint limb[8];
} Fixed;

// `top` has the leading bits, from its highest on. Its lowest is also set if any were left out.
Bits round_to_float(WIDE top, int exponent) {
  const int width = sizeof(WIDE) * 8;
  const int dropped = width - 1 - MANTISSA_BITS + max(1 - exponent, 0);
  const WIDE kept = top >> dropped, rest = top << (width - dropped), tie = (WIDE)1 << (width - 1);
  return ((WIDE)(max(exponent, 1) - 1) << MANTISSA_BITS) + kept + (rest > tie - (kept & 1));
}

// `first` is element 0, whose start may be too small for the fixed point.
KERNEL void float_range(global Bits* out, uint n, WIDE first, uint8 start, uint8 step, int position,
                        global uint* tally) {
  const uint i = get_global_id(0);
  Fixed value, stride;
  value.all = start;
  stride.all = step;

  uint carry = 0;
  FOR_EACH_LIMB(k) {
    const uint product = i * stride.limb[k] + carry;
    value.limb[k] += product;
    carry = mul_hi(i, stride.limb[k]) + (product < carry) + (value.limb[k] < product);
  }

  const uint negative = value.limb[LIMBS - 1] >> 31;
  carry = negative;
  FOR_EACH_LIMB(k) {
    value.limb[k] = (value.limb[k] ^ -negative) + carry;
    carry &= value.limb[k] == 0;
  }

  // The highest limb that is not zero, and the two below it.
  uint high = 0, middle = 0, low = 0, below = 0;
  int high_limb = 0;
  FOR_EACH_LIMB(k) {
    if (value.limb[k] == 0) continue;
    high_limb = k;
    high = value.limb[k];
    middle = k >= 1 ? value.limb[max(k - 1, 0)] : 0;
    low = k >= 2 ? value.limb[max(k - 2, 0)] : 0;
    below = (k >= 3 ? value.limb[0] : 0) | (k >= 4 ? value.limb[1] : 0);
  }

  const uint zeros = clz(high | 1);
  const uint upper = high << zeros | middle >> 1 >> (31 - zeros);
  const uint lower = middle << zeros | low >> 1 >> (31 - zeros);
  below |= low << zeros;
#if BITS == 64
  const WIDE top = upsample(upper, lower | (below != 0));
#else
  const WIDE top = upper | ((lower | below) != 0);
#endif
  const int exponent = position + high_limb * 32 + 31 - (int)zeros - MANTISSA_BITS;
  const Bits element = high == 0 ? 0 : round_to_float(top, exponent) | (negative ? SIGN : 0);
  if (i < n) out[i] = i == 0 ? first : element;
  count_group(tally);
}
