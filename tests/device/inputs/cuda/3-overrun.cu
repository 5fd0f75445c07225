// MATRIX: nvptx
// BUFFER: x f32[100] = i
// BUFFER: y f32[100] mapped = 1
// BUFFER: z u8[128] = 0
// LAUNCH: unbounded<<<2, 64>>>(x, y, z)
// EXPECT: y = i

extern "C" __global__ void unbounded(const float *x, float *y, char *z) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i];
  z[i - 1] = 0;
}
