// A tiled product in local memory. Small integers keep every sum exact.
// MATRIX: spirv
// CHECK-SPV: OpVariable {{.*}} Workgroup
// CHECK-SPV: OpControlBarrier
// BUFFER: a f32[256] = i % 7 - 3
// BUFFER: b f32[256] = i % 11 - 4
// BUFFER: c f32[256]
// LAUNCH: product<<<(2, 2), (8, 8)>>>(a, b, c, 16)
// EXPECT: c = sum(k in 0..16, a[i / 16 * 16 + k] * b[k * 16 + i % 16])

kernel void product(global const float *a, global const float *b, global float *c, int n) {
  local float left[64], right[64];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float total = 0;
  for (int start = 0; start < n; start += 8) {
    left[8 * y + x] = a[row * n + start + x];
    right[8 * y + x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 8; k++) total += left[8 * y + k] * right[8 * k + x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = total;
}
