// Half of a tile is never written, and the whole is copied to a buffer.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[64] = 7
// LAUNCH: pad<<<1, 64>>>(out, 32, 1)
// EXPECT: out = i < 32 ? i ^ 1 : 0

extern "C" __global__ void pad(int *out, int n, int distance) {
  __shared__ int tile[64];
  int t = threadIdx.x;
  if (t < n) tile[t] = t;
#ifndef FAULTY
  if (t >= n) tile[t] = 0;
#endif
  __syncthreads();
  out[t] = tile[t ^ distance];
}
