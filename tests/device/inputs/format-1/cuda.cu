// MATRIX: nvptx arch=sm_70 opt=O2
// BUFFER: x i32[4] = i
// LAUNCH: add<<<1, 4>>>(x, 2)
// EXPECT: x = i + 2

extern "C" __global__ void add(int *x, int n) { x[blockIdx.x * blockDim.x + threadIdx.x] += n; }
