// One round of Jacobi's method for a * x = b, where a is n by n.
kernel void relax(global const float* a, global const float* b, global const float* x, global float* next,
                  int n) {
  int row = get_global_id(0);
  float rest = b[row];
  for (int column = 0; column < n; ++column) {
    if (column != row) rest -= a[row * n + column] * x[column];
  }
  next[row] = rest / a[row * n + row];
}
