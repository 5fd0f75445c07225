// One thread too many fills `first`, and writes where `second` may lie.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[32]
// LAUNCH: two_tiles<<<1, 64>>>(out, 32)
// EXPECT: out = 101 * (31 - i)

extern "C" __global__ void two_tiles(int *out, int n) {
  __shared__ int first[32];
  __shared__ int second[32];
  int t = threadIdx.x;
#ifdef FAULTY
  if (t <= n) first[t] = t;
#else
  if (t < n) first[t] = t;
#endif
  __syncthreads();
  if (t < n) second[t] = 100 * t;
  __syncthreads();
  if (t < n) out[t] = first[n - 1 - t] + second[n - 1 - t];
}
