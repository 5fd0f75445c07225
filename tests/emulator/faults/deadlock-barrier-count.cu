// A barrier waits for one warp more than the block has.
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
  tile[t] = t;
#ifdef FAULTY
  int count = n + 32;
#else
  int count = n;
#endif
  asm volatile("bar.sync 1, %0;" : : "r"(count) : "memory");
  out[t] = tile[n - 1 - t];
}
