// Starts every built-in program. An element is handled as its bits, so that no dtype needs an extension.
// Defines: BITS (8, 16, 32 or 64), IS_FLOAT; LOCAL, if the work-group size is fixed; NATIVE_FLOATS, if the
// device's own arithmetic in this dtype follows IEEE 754.

#pragma OPENCL FP_CONTRACT OFF

#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)

#if BITS == 8
#define UNSIGNED uchar
#define SIGNED char
#elif BITS == 16
#define UNSIGNED ushort
#define SIGNED short
#define MANTISSA_BITS 10
#elif BITS == 32
#define UNSIGNED uint
#define SIGNED int
#define REAL float
#define MANTISSA_BITS 23
#else
#define UNSIGNED ulong
#define SIGNED long
#define REAL double
#define MANTISSA_BITS 52
#endif

#if BITS == 64 && defined(NATIVE_FLOATS)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Holds an element, and is no narrower than a register.
#if BITS == 64
#define WIDE ulong
#else
#define WIDE uint
#endif

typedef UNSIGNED Bits;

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
