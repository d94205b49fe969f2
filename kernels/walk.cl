// Deals an array out to the work-items. Each takes steps of LOADS vectors, and then single elements of what
// the steps leave over. Defines: LANES and WORDS_PER_LOAD, the size of a vector; LOADS; CONTIGUOUS;
// MOST_WORKERS, the work-items of a group that local memory has room for.

#define VECTOR(type) JOIN(type, LANES)
#define AS_VECTOR(type, value) JOIN(as_, VECTOR(type))(value)
#define CONVERT_VECTOR(type, value) JOIN(convert_, VECTOR(type))(value)

typedef VECTOR(UNSIGNED) Vector;

// Memory is read as words: some compilers take a vector of narrow lanes apart before they load it.
#define WORDS JOIN(uint, WORDS_PER_LOAD)

WORDS load_words(global const Bits* array, uint vector) {
  global const WORDS* address = (global const WORDS*)array + vector;
#if CONTIGUOUS && defined(__x86_64__)
  // The processor's own prefetcher stops at each page's end, and PoCL's prefetch() does nothing.
  __builtin_prefetch((const char*)((size_t)address + 4096), 0, 2);
#endif
  return *address;
}

Vector load(global const Bits* array, uint vector) { return AS_VECTOR(UNSIGNED, load_words(array, vector)); }

Vector load_flipped(global const Bits* array, uint vector, Bits flip) {
  return AS_VECTOR(UNSIGNED, load_words(array, vector) ^ JOIN(as_, WORDS)((Vector)flip));
}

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
