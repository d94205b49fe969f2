// Deals an array out to the work-items. Each takes steps of LOADS vectors, and then single elements of what
// the steps leave over. Defines: LANES, the length of a vector; LOADS; CONTIGUOUS;
// MOST_WORKERS, the work-items of a group that local memory has room for.
//
// Elements come from the loader, which core/lower/loader.cpp writes for each expression:
//   INPUTS, FROM                    its parameters, and their names
//   Vector load(FROM, vector)       the expression's values at that place
//   Bits element(FROM, index)
//   WORDS                           the type that has a Vector's bytes in the fewest lanes, of up to 32 bits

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

// Memory is read and written as words: some compilers take a vector of narrow lanes apart before they load
// it.
#if CONTIGUOUS && defined(__x86_64__)
// The processor's own prefetcher stops at each page's end, and PoCL's prefetch() does nothing.
#define READ(address) (__builtin_prefetch((const char*)((size_t)(address) + 4096), 0, 2), *(address))
#else
#define READ(address) (*(address))
#endif

#define LOAD_FLIPPED(vector, flip) \
  AS_VECTOR(UNSIGNED, (WORDS)(JOIN(as_, WORDS)(load(FROM, vector)) ^ JOIN(as_, WORDS)((Vector)flip)))

// index / length, for an index below 2^31 and the host's `magic` and `shift` for that length.
uint divide_index(uint index, uint magic, uint shift) { return (mul_hi(index, magic) + index) >> shift; }

// Joins a vector's lanes with `f`.
#define FOLD2(f, v) f((v).lo, (v).hi)
#define FOLD4(f, v) FOLD2(f, f((v).lo, (v).hi))
#define FOLD8(f, v) FOLD4(f, f((v).lo, (v).hi))
#define FOLD16(f, v) FOLD8(f, f((v).lo, (v).hi))
#define FOLD(f, v) VECTOR(FOLD)(f, v)
#define PLUS(left, right) ((left) + (right))

#define WORKERS min(GROUP_SIZE, (uint)MOST_WORKERS)
#define IS_WORKER (get_local_id(0) < WORKERS)
#define WORKER ((uint)get_group_id(0) * WORKERS + (uint)get_local_id(0))
#define ALL_WORKERS ((uint)get_num_groups(0) * WORKERS)
#define STEP_ELEMENTS (LOADS * LANES)

// FOR_EACH_STEP names a step's first vector; its others follow GAP apart.
#if CONTIGUOUS

// Each worker has one long run, as a CPU's prefetcher wants.
#define GAP 1u
#define STEPPED(n) ((n) / STEP_ELEMENTS * STEP_ELEMENTS)
#define RUN(n) (((n) / STEP_ELEMENTS + ALL_WORKERS - 1) / ALL_WORKERS * LOADS)
#define FOR_EACH_STEP(step, n) \
  for (uint step = WORKER * RUN(n), end = min(step + RUN(n), STEPPED(n) / LANES); step < end; step += LOADS)
#define FOR_EACH_LOAD(k) _Pragma("unroll 4") for (uint k = 0; k < LOADS; ++k)
#define FOR_EACH_ELEMENT(i) _Pragma("unroll 1") for (uint i = 0; i < STEP_ELEMENTS; ++i)

#else

// Neighbouring workers load neighbouring vectors, as a GPU's memory wants.
#define GAP WORKERS
#define STEPPED(n) ((n) / (WORKERS * STEP_ELEMENTS) * (WORKERS * STEP_ELEMENTS))
#define FOR_EACH_STEP(step, n)                                                      \
  for (uint step = (uint)get_group_id(0) * WORKERS * LOADS + (uint)get_local_id(0), \
            end = STEPPED(n) / LANES;                                               \
       step < end; step += ALL_WORKERS * LOADS)
#define FOR_EACH_LOAD(k) _Pragma("unroll") for (uint k = 0; k < LOADS; ++k)
#define FOR_EACH_ELEMENT(i) _Pragma("unroll") for (uint i = 0; i < STEP_ELEMENTS; ++i)

#endif

#define FOR_EACH_LEFTOVER(i, n) \
  _Pragma("unroll 1") for (uint i = STEPPED(n) + WORKER; i < (n); i += ALL_WORKERS)
