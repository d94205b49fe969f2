// Writes the loader's elements to an array.

// Devices differ in which NaN they give, so all become the same one.
Vector with_one_nan(Vector x) {
#if IS_FLOAT
  return select(x, (Vector)QUIET_NAN, (x & (Vector)MAGNITUDE) > (Vector)INFINITE);
#else
  return x;
#endif
}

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

KERNEL void map(INPUTS, uint n, global Bits* restrict out, global uint* tally) {
  FOR_EACH_STEP(step, n) {
    Vector values[LOADS];
    FOR_EACH_LOAD(k) values[k] = with_one_nan(load(FROM, step + k * GAP));
    FOR_EACH_LOAD(k) store(out, n, step + k * GAP, values[k]);
  }
  FOR_EACH_LEFTOVER(i, n) out[i] = with_one_nan((Vector)element(FROM, i)).s0;
  count_group(tally);
}
