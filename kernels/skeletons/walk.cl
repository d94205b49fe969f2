// Deals an array out to the work-items. Each takes steps of LOADS vectors, and then single elements of what
// the steps leave over. Defines: LOADS; MOST_WORKERS, the work-items of a group that local memory has room
// for.
//
// Elements come from the loader, which core/lower/loader.cpp writes for each expression:
//   INPUTS, FROM                    its parameters, and their names
//   Vector load(FROM, vector)       the expression's values at that place
//   Bits element(FROM, index)
//   WORDS                           the type that has a Vector's bytes in the fewest lanes, of up to 32 bits

// Memory is read and written as words: some compilers take a vector of narrow lanes apart before they load
// it.
#define READ(address) (PREFETCH(address), *(address))

#define LOAD_FLIPPED(vector, flip) \
  AS_VECTOR(UNSIGNED, (WORDS)(JOIN(as_, WORDS)(load(FROM, vector)) ^ JOIN(as_, WORDS)((Vector)flip)))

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
#define UNROLLED_ON_A_GPU _Pragma("unroll 1")

#else

// Neighbouring workers load neighbouring vectors, as a GPU's memory wants.
#define GAP WORKERS
#define STEPPED(n) ((n) / (WORKERS * STEP_ELEMENTS) * (WORKERS * STEP_ELEMENTS))
#define FOR_EACH_STEP(step, n)                                                      \
  for (uint step = (uint)get_group_id(0) * WORKERS * LOADS + (uint)get_local_id(0), \
            end = STEPPED(n) / LANES;                                               \
       step < end; step += ALL_WORKERS * LOADS)
#define FOR_EACH_LOAD(k) _Pragma("unroll") for (uint k = 0; k < LOADS; ++k)
#define UNROLLED_ON_A_GPU _Pragma("unroll")

#endif

#define FOR_EACH_LEFTOVER(i, n) \
  _Pragma("unroll 1") for (uint i = STEPPED(n) + WORKER; i < (n); i += ALL_WORKERS)
