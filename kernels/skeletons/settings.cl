// What by_axis.cl tells its reducer. Defines: Count, which holds a slice's length.

// As in core/ops/passes/gather.cpp.
typedef struct {
  uint2 length;  // of a whole slice, in 64 bits
  uint2 own;     // the reducer's to define
  uint flags;    // likewise
  uint finishes;
} Settings;

#define HAS_EARLIER(layout) (((layout)->first_row.x | (layout)->first_row.y) != 0)
#define FROM_WORDS(type, words) ((type)(words).x | (type)(words).y << 16 << 16)
