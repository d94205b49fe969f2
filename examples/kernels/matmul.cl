// c = a * b, for n by n matrices in row order. Dimension 0 runs along a row.

kernel void plain(global const float* a, global const float* b, global float* c, int n) {
  int column = get_global_id(0);
  int row = get_global_id(1);
  if (row >= n || column >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

// A work-group computes one TILE by TILE piece of c, and loads each piece of a and b only once.
#define TILE_GROUP __attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel TILE_GROUP void tiled(global const float* a, global const float* b, global float* c, int n) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  int x = get_local_id(0);
  int y = get_local_id(1);
  int column = get_global_id(0);
  int row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    b_tile[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < n && column < n) c[row * n + column] = sum;
}
