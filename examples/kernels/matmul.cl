// c = a * b, for n by n matrices in row order. Dimension 0 runs along a row.

kernel void plain(global const float* a, global const float* b, global float* c, int n) {
  int column = get_global_id(0);
  int row = get_global_id(1);
  if (row >= n || column >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

#ifndef TILE
#define TILE 16
#endif
#ifndef WPT
#define WPT 1
#endif

// A work-group computes one TILE by TILE piece of c, and loads each piece of a and b only once.
// Each work-item computes WPT elements of one column.
kernel void tiled(global const float* a, global const float* b, global float* c, int n) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  int x = get_local_id(0);
  int top = get_local_id(1) * WPT;
  int column = get_global_id(0);
  int row = get_global_id(1) * WPT;
  float sums[WPT] = {0};
  for (int start = 0; start < n; start += TILE) {
    for (int w = 0; w < WPT; ++w) {
      a_tile[top + w][x] = row + w < n && start + x < n ? a[(row + w) * n + start + x] : 0;
      b_tile[top + w][x] = column < n && start + top + w < n ? b[(start + top + w) * n + column] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) {
      for (int w = 0; w < WPT; ++w) sums[w] += a_tile[top + w][k] * b_tile[k][x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int w = 0; w < WPT; ++w) {
    if (row + w < n && column < n) c[(row + w) * n + column] = sums[w];
  }
}
