// MATRIX: spirv
// BUFFER: x f32[100] = i
// BUFFER: y f32[100]
// LAUNCH: scale<<<1, 98>>>(x, y)
// EXPECT: x = x[i]
// EXPECT: y = 2 * i within 1 ulp
// EXPECT: y[1] = 2

kernel void scale(global const float *x, global float *y) {
  int i = get_global_id(0);
  y[i] = x[i] * (i % 10 == 3 ? 2.5f : 2);
}
