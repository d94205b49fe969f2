// A plain float sum. The order of adding depends only on the length and the kernel's shape.

typedef REAL Partial;

VECTOR(REAL) values_of(Vector x) {
#if BITS == 16
  return VECTOR(vload_half)(0, (const half*)&x);
#else
  return AS_VECTOR(REAL, x);
#endif
}

Partial combine(Partial left, Partial right) { return left + right; }

Partial gather(INPUTS, uint n) {
  VECTOR(REAL) lanes = 0;
  FOR_EACH_STEP(step, n) {
    VECTOR(REAL) sum = 0;
    FOR_EACH_LOAD(k) sum += values_of(load(FROM, step + k * GAP));
    lanes += sum;
  }
  Partial leftovers = 0;
  FOR_EACH_LEFTOVER(i, n) leftovers += values_of((Vector)element(FROM, i)).s0;
  return FOLD(PLUS, lanes) + leftovers;
}
