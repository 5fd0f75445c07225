// A plain store clears a counter while other threads may already be adding to it.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[1]
// LAUNCH: count_threads<<<1, 64>>>(out)
// EXPECT: out = 64

extern "C" __global__ void count_threads(int *out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
#ifndef FAULTY
  __syncthreads();
#endif
  atomicAdd(&count, 1);
  __syncthreads();
  if (threadIdx.x == 0) *out = count;
}
