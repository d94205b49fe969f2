// The kernel of a reduction, which leaves one partial result for each group. The reducer's file comes before
// this one, and has:
//   Partial
//   Partial gather(FROM, n)               one worker's share
//   Partial combine(Partial, Partial)
//   CONCLUDE                           if the group's result needs a last touch: a function of it, FROM and n
// With FLIPS defined, gather and CONCLUDE also get bits to invert in each element. That lets one program
// serve both signs and both directions.

#ifdef FLIPS
#define AND_FLIP(text) , text
#else
#define AND_FLIP(text)
#endif

#define COLUMNS 16u

KERNEL void reduce(INPUTS, uint n AND_FLIP(WIDE flip), global Partial* partials, local Partial* shares,
                   global uint* tally) {
  const uint item = get_local_id(0);
  if (IS_WORKER) shares[item] = gather(FROM, n AND_FLIP(flip));
  barrier(CLK_LOCAL_MEM_FENCE);

  // Two rounds in place of a tree: any group size works, and no barrier sits in a loop.
  const uint columns = min(COLUMNS, WORKERS);
  if (item < columns) {
    Partial column = shares[item];
    for (uint i = item + COLUMNS; i < WORKERS; i += COLUMNS) column = combine(column, shares[i]);
    shares[item] = column;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (item == 0) {
    Partial all = shares[0];
    for (uint i = 1; i < columns; ++i) all = combine(all, shares[i]);
#ifdef CONCLUDE
    all = CONCLUDE(all, FROM, n AND_FLIP(flip));
#endif
    partials[get_group_id(0)] = all;
  }
  count_group(tally);
}
