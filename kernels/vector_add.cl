// c = a + b. Defines: B_IS_NUMBER.

#if !IS_FLOAT

Vector add(Vector x, Vector y) { return x + y; }

#else

#if BITS == 16 && defined(NATIVE_FLOATS)

// A float has enough bits that rounding twice does no harm.
Vector add_floats(Vector x, Vector y) {
  Vector sum;
  const VECTOR(float) wide = VECTOR(vload_half)(0, (const half*)&x) + VECTOR(vload_half)(0, (const half*)&y);
  JOIN(VECTOR(vstore_half), _rte)(wide, 0, (half*)&sum);
  return sum;
}

#elif defined(NATIVE_FLOATS)

Vector add_floats(Vector x, Vector y) { return AS_VECTOR(UNSIGNED, AS_VECTOR(REAL, x) + AS_VECTOR(REAL, y)); }

#else

// IEEE 754 addition in integers, for a device whose own is missing or falls short.
// Mantissas get three more bits for the rounding; the last says whether anything was shifted out.
#define EXTRA 3

Vector shift_keeping_trace(Vector mantissa, Vector count) {
  const Vector shifted = mantissa >> count;
  return shifted | min(mantissa - (shifted << count), (Vector)1);
}

Vector add_floats(Vector x, Vector y) {
  const Vector one = 1;
  const Vector big = max(x & MAGNITUDE, y & MAGNITUDE), small = min(x & MAGNITUDE, y & MAGNITUDE);
  const VECTOR(SIGNED) opposed = (x ^ y) >= SIGN;
  const Vector sign = select(y, x, (x & MAGNITUDE) == big) & SIGN;

  // Exponents less one, so that a mantissa's leading bit makes up for it when the two are added.
  const Vector exponent = max(big >> MANTISSA_BITS, one) - one;
  const Vector small_exponent = max(small >> MANTISSA_BITS, one) - one;
  const Vector left = (big - (exponent << MANTISSA_BITS)) << EXTRA;
  const Vector right = shift_keeping_trace((small - (small_exponent << MANTISSA_BITS)) << EXTRA,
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

#endif

// Devices differ in which NaN they give, so all become the same one.
Vector add(Vector x, Vector y) {
  const Vector sum = add_floats(x, y);
  return select(sum, (Vector)QUIET_NAN, (sum & (Vector)MAGNITUDE) > (Vector)INFINITE);
}

#endif

void store(global Bits* array, uint n, uint vector, Vector value) {
  global WORDS* address = (global WORDS*)array + vector;
#if CONTIGUOUS && defined(__x86_64__)
  // An ordinary store first reads the line that it fills, which pays only if the array stays in the cache.
  if (n > (4 << 20) / sizeof(Bits)) {
    __builtin_nontemporal_store(JOIN(as_, WORDS)(value), address);
    __asm__ volatile("");  // keeps the compiler from merging the two stores
    return;
  }
#endif
  *address = JOIN(as_, WORDS)(value);
}

#if B_IS_NUMBER
#define B_PARAMETER Bits b
#define B_VECTOR(vector) ((Vector)b)
#define B_ELEMENT(i) b
#else
#define B_PARAMETER global const Bits* restrict b
#define B_VECTOR(vector) load(b, vector)
#define B_ELEMENT(i) b[i]
#endif

KERNEL void vector_add(global const Bits* restrict a, B_PARAMETER, uint n, global Bits* restrict c,
                       global uint* tally) {
  FOR_EACH_STEP(step, n) {
    Vector sums[LOADS];
    FOR_EACH_LOAD(k) sums[k] = add(load(a, step + k * GAP), B_VECTOR(step + k * GAP));
    FOR_EACH_LOAD(k) store(c, n, step + k * GAP, sums[k]);
  }
  FOR_EACH_LEFTOVER(i, n) c[i] = add((Vector)a[i], (Vector)B_ELEMENT(i)).s0;
  count_group(tally);
}
