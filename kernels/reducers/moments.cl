// What both ways to a statistic of sums and products share. Defines: SUMS and PRODUCTS, of which a variance
// has both; SQUARES, if the products are those; SKIPS_NANS.

#define IS_VARIANCE (SUMS && PRODUCTS)
#define IS_MEAN(settings) (!PRODUCTS && ((settings)->flags & 1))
#define IS_ROOT(settings) (SQUARES && ((settings)->flags & 1))
#define HAS_SIGNED_RESULT(settings) (((settings)->flags & 2) != 0)
#define DDOF(settings) as_long((settings)->own)

Condition are_counted(const Step* step, uint k) {
  return SKIPS_NANS ? step->present[k] & !are_nans(step->x[k]) : step->present[k];
}
