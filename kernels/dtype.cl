// Starts every built-in program. An element is handled as its bits, so that no dtype needs an extension.
// The macros stand for whichever dtype was last set, by these defines: BITS (8, 16, 32 or 64), IS_FLOAT,
// IS_SIGNED, TYPE, SUFFIX, and NATIVE_FLOATS if the device's own arithmetic in it follows IEEE 754.
// LOCAL is the work-group size, if that is fixed.

#pragma OPENCL FP_CONTRACT OFF

#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)

#define UNSIGNED_8 uchar
#define UNSIGNED_16 ushort
#define UNSIGNED_32 uint
#define UNSIGNED_64 ulong
#define UNSIGNED JOIN(UNSIGNED_, BITS)

#define SIGNED_8 char
#define SIGNED_16 short
#define SIGNED_32 int
#define SIGNED_64 long
#define SIGNED JOIN(SIGNED_, BITS)

// What a float is computed in.
#define REAL_16 float
#define REAL_32 float
#define REAL_64 double
#define REAL JOIN(REAL_, BITS)

// Holds an element, and is no narrower than a register.
#define WIDE_8 uint
#define WIDE_16 uint
#define WIDE_32 uint
#define WIDE_64 ulong
#define WIDE JOIN(WIDE_, BITS)

#define MANTISSA_BITS (BITS == 64 ? 52 : BITS == 32 ? 23 : 10)
#define Bits UNSIGNED

// The name of this dtype's version of a function.
#define OWN(name) JOIN(name, SUFFIX)

#define ALL_ONES ((Bits)(~(WIDE)0))
#define SIGN ((Bits)((WIDE)1 << (BITS - 1)))
#define MAGNITUDE ((Bits)(SIGN - 1))
#define MANTISSA ((Bits)(((WIDE)1 << MANTISSA_BITS) - 1))
#define INFINITE ((Bits)(MAGNITUDE - MANTISSA))
#define QUIET_NAN ((Bits)(INFINITE | ((WIDE)1 << (MANTISSA_BITS - 1))))
#define TOP_EXPONENT ((1u << (BITS - 1 - MANTISSA_BITS)) - 1)

// A GPU's compiler must know the size, or it may take more registers than such a group can have.
#ifdef LOCAL
#define KERNEL kernel __attribute__((reqd_work_group_size(LOCAL, 1, 1)))
#define GROUP_SIZE ((uint)LOCAL)
#else
#define KERNEL kernel
#define GROUP_SIZE ((uint)get_local_size(0))
#endif

// Ends every kernel, to prove that the group ran: see core/worker/tally.hpp.
void count_group(global uint* tally) {
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_inc(tally + get_group_id(0) % 32 * 8);
}
