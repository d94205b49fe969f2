// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011), keyed by the seed and counting
// elements. docs/built-ins.md promises these values for good.

#define ROUND(bits) x += y, y = rotate(y, (uint)bits) ^ x
#define ODD_ROUNDS ROUND(13), ROUND(15), ROUND(26), ROUND(6)
#define EVEN_ROUNDS ROUND(17), ROUND(29), ROUND(16), ROUND(24)

Bits element_of(uint x, uint y) {
#if !IS_FLOAT
  return mul_hi(x, 100u);
#elif BITS == 16
  return x >> 21 == 0 ? 0 : (as_uint((float)(int)(x >> 21) * 0x1p-11f) >> 13) - ((127 - 15) << 10);
#elif BITS == 32
  return as_uint((float)(int)(x >> 8) * 0x1p-24f);
#else
  const ulong units = upsample(x, y) >> 11, shift = clz(units) - 11;
  return units == 0 ? 0 : ((1021 - shift) << 52) + (units << shift);
#endif
}

KERNEL void random_values(global Bits* out, uint n, uint first_low, uint first_high, uint key0, uint key1,
                          global uint* tally) {
  const uint i = get_global_id(0), key2 = key0 ^ key1 ^ 0x1BD11BDAu;
  uint x = first_low + i, y = first_high + (x < i);
  x += key0, y += key1;
  ODD_ROUNDS, x += key1, y += key2 + 1;
  EVEN_ROUNDS, x += key2, y += key0 + 2;
  ODD_ROUNDS, x += key0, y += key1 + 3;
  EVEN_ROUNDS, x += key1, y += key2 + 4;
  ODD_ROUNDS, x += key2, y += key0 + 5;
  if (i < n) out[i] = element_of(x, y);
  count_group(tally);
}
