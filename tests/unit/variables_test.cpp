#include "custom/compiling/variables.hpp"

#include "catch.hpp"

using clserve::user_kernel::may_keep_variables;

TEST_CASE("variables that outlast a launch are found, however they are declared") {
  for (const char* source : {
           "global int next = 0;",
           "int next;",
           "float table[4];",
           "const global int* cursor;",
           "struct Counts { int seen; } counts;",
           "struct __attribute__((packed)) Counts { int seen; } counts;",
           "kernel void k() { if (1) { static int calls; } }",
           "kernel void a() {} atomic_int next = ATOMIC_VAR_INIT(0); kernel void b() {}",
           "#define COUNTER(name) global int name = 0;\nCOUNTER(next) kernel void k() {}",
           "#define KEPT static\nkernel void k() { KEPT int calls; }",
       }) {
    CAPTURE(source);
    CHECK(may_keep_variables(source, "-DX -cl-std=CL2.0"));
    CHECK_FALSE(may_keep_variables(source, "-cl-std=CL1.2"));
    CHECK_FALSE(may_keep_variables(source, ""));
  }
}

TEST_CASE("a program without such variables is built only once") {
  for (const char* source : {
           "kernel void k(global int* x, global float y[]) { int i = 0; global int* p = x; };",
           "constant float weights[2] = {1, 2}; const int size = 4; // int next;",
           "typedef struct __attribute__((packed)) { int a; } P;",
           "struct Q { int b; }; struct R; enum E { A = 1 };",
           "static int twice(int x); static int twice(int x) { return 2 * x; }",
           "#define TABLE __constant\n#define GLOBAL __global\nTABLE int primes[] = {2, 3};",
           "#define HELPER static inline\nHELPER int one() { static constant int n = 1; return n; }",
       }) {
    CAPTURE(source);
    CHECK_FALSE(may_keep_variables(source, "-cl-std=CL3.0"));
  }
}
