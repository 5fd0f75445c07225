// MATRIX: spirv
// BUFFER: x f32[2 * 4] mapped = [1, -0.0, 0x10, 2.5e-1, inf, nan, 0.1f, pi]
// BUFFER: y f32[8]
// BUFFER: n u8[2] = u8(sum(k in 0..300, k) + i)
// LAUNCH: k<<<(2, 1), dim3(4)>>>(x, y, n, null, shared(16), 2, -1, {f32(1), f32(3)})
// EXPECT: y = x[i] * 2 * 3
// EXPECT: y[2..4] = i == 2 ? 96.001 : 1.5 within 1e-3 rel
// EXPECT: y[0] = sqrt(36.1) within 0.01 abs
// EXPECT: x = x[i] within 0 ulp
// EXPECT: n = n[i] - 1

kernel void k(global float *x, global float *y, global uchar *n, global int *unused, local float *own, float a, int b,
              float2 c) {
  int i = get_global_id(0);
  own[i % 4] = x[i] * a;
  y[i] = own[i % 4] * c.y;
  if (i < 2) n[i] += b;
}
