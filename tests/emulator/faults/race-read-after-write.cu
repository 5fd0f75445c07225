// A warp reads what another wrote to shared memory, with only a warp barrier between.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[64]
// LAUNCH: reverse<<<1, 64>>>(out, 64)
// EXPECT: out = 63 - i

extern "C" __global__ void reverse(int *out, int n) {
  __shared__ int tile[64];
  int t = threadIdx.x;
  tile[t] = -1;
  __syncthreads();
  tile[t] = t;
#ifdef FAULTY
  __syncwarp();
#else
  __syncthreads();
#endif
  out[t] = tile[n - 1 - t];
}
