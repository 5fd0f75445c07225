// MATRIX: nvptx
// BUFFER: x i32[4] = i
// LAUNCH: add<<<1, 4>>>(x, 4)
// EXPECT: x = i + 4

extern "C" __global__ void add(int *x, int n) { x[blockIdx.x * blockDim.x + threadIdx.x] += n; }
