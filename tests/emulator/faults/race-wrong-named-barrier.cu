// Warps swap values in pairs, and each waits at a named barrier with a warp of the other pair.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[128]
// LAUNCH: swap_warps<<<1, 128>>>(out, 32)
// EXPECT: out = i ^ 32

extern "C" __global__ void swap_warps(int *out, int distance) {
  __shared__ int tile[128];
  int t = threadIdx.x;
  int warp = t / 32;
  tile[t] = -1;
  __syncthreads();
  tile[t] = t;
#ifdef FAULTY
  int barrier = 1 + warp % 2;
#else
  int barrier = 1 + warp / 2;
#endif
  asm volatile("bar.sync %0, 64;" : : "r"(barrier) : "memory");
  out[t] = tile[t ^ distance];
}
