// Heat spreading over an n by n plate whose rim stays as it is.

kernel void ignite(global float* u, int n) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  u[y * n + x] = abs(2 * x - n) < n / 4 && abs(2 * y - n) < n / 4 ? 100 : 0;
}

kernel void spread(global const float* u, global float* v, int n) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  int i = y * n + x;
  bool on_rim = x == 0 || y == 0 || x == n - 1 || y == n - 1;
  v[i] = on_rim ? u[i] : u[i] + 0.2f * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - 4 * u[i]);
}
