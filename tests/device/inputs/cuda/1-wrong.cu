// MATRIX: nvptx
// BUFFER: x f32[100] = i
// BUFFER: y f32[100]
// LAUNCH: scale<<<1, 98>>>(x, y)
// EXPECT: x = x[i]
// EXPECT: y = 2 * i within 1 ulp
// EXPECT: y[1] = 2

extern "C" __global__ void scale(const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i] * (i % 10 == 3 ? 2.5f : 2);
}
