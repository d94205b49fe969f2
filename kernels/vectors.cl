// Formulas are worked out on vectors. Defines: LANES, their length; CONTIGUOUS, if each work-item reads one
// long run, as a CPU's prefetcher wants.

#define VECTOR(type) JOIN(type, LANES)
#define AS_VECTOR(type, value) JOIN(as_, VECTOR(type))(value)
#define CONVERT_VECTOR(type, value) JOIN(convert_, VECTOR(type))(value)

#define Vector VECTOR(UNSIGNED)

// For what must be done to one element at a time.
#define LANES_OF(type) \
  union {              \
    VECTOR(type) all;  \
    type lane[LANES];  \
  }
#define Lanes LANES_OF(UNSIGNED)
#define FOR_EACH_LANE(lane) for (uint lane = 0; lane < LANES; ++lane)

#if CONTIGUOUS && defined(__x86_64__)
// The processor's own prefetcher stops at each page's end, and PoCL's prefetch() does nothing.
#define PREFETCH(address) __builtin_prefetch((const char*)((size_t)(address) + 4096), 0, 2)
#else
#define PREFETCH(address) (void)0
#endif

// index / length, for an index below 2^31 and the host's `magic` and `shift` for that length.
#define DIVIDE_INDEX(index, magic, shift) ((mul_hi(index, magic) + (index)) >> (shift))

// Joins a vector's lanes with `f`.
#define FOLD2(f, v) f((v).lo, (v).hi)
#define FOLD4(f, v) FOLD2(f, f((v).lo, (v).hi))
#define FOLD8(f, v) FOLD4(f, f((v).lo, (v).hi))
#define FOLD16(f, v) FOLD8(f, f((v).lo, (v).hi))
#define FOLD(f, v) VECTOR(FOLD)(f, v)
#define PLUS(left, right) ((left) + (right))
#define EITHER(left, right) ((left) | (right))
