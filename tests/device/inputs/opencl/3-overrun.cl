// MATRIX: spirv
// BUFFER: x f32[100] = i
// BUFFER: y f32[100] mapped = 1
// BUFFER: z u8[128] = 0
// LAUNCH: unbounded<<<2, 64>>>(x, y, z)
// EXPECT: y = i

kernel void unbounded(global const float *x, global float *y, global char *z) {
  int i = get_global_id(0);
  y[i] = x[i];
  z[i - 1] = 0;
}
