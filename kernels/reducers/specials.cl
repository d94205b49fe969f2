// The values that a float sum cannot add, as flags.

#define SAW_NAN 1u
#define SAW_INFINITY 2u
#define SAW_MINUS_INFINITY 4u

uint special_of(Bits x) {
  if ((x & MAGNITUDE) > INFINITE) return SAW_NAN;
  if (x == INFINITE) return SAW_INFINITY;
  return x == (SIGN | INFINITE) ? SAW_MINUS_INFINITY : 0;
}
