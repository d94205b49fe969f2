// For the code in the table of functions, core/graph/functions.cpp.

#define ALL(value) ((Vector)(Bits)(value))
#define BITS_OF(vector) AS_VECTOR(UNSIGNED, vector)

// Integers as what they stand for.
#define TYPED(x) AS_VECTOR(TYPE, x)

// Floats, by their bits. A rank puts -0 below +0, and a level makes them equal.
#define SIZE(x) ((x)&ALL(MAGNITUDE))
#define IS_NAN(x) (SIZE(x) > ALL(INFINITE))
#define ARE_NUMBERS(x, y) (max(SIZE(x), SIZE(y)) <= ALL(INFINITE))
#define MINUS(x) (AS_VECTOR(SIGNED, x) >> (SIGNED)(BITS - 1))
#define RANK(x) (AS_VECTOR(SIGNED, SIZE(x)) ^ MINUS(x))
#define LEVEL(x) (RANK(x) - MINUS(x))
