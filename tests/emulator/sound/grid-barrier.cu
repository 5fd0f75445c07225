// The first blocks wait for the last, which must therefore be started.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// BUFFER: arrived u32[1] = 0
// BUFFER: parts i32[40]
// BUFFER: out i32[40]
// LAUNCH: rotate<<<40, 64>>>(arrived, parts, out)
// EXPECT: out = (i + 1) % 40 * 7

extern "C" __global__ void rotate(unsigned *arrived, int *parts, int *out) {
  if (threadIdx.x == 33) parts[blockIdx.x] = blockIdx.x * 7;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1u);
    while (*(volatile unsigned *)arrived < gridDim.x) {}
    __threadfence();
  }
  __syncthreads();
  if (threadIdx.x == 5) out[blockIdx.x] = parts[(blockIdx.x + 1) % gridDim.x];
}
