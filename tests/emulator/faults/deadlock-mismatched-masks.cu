// The halves of a warp wait under different masks, each of which names a lane of the other half.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[32]
// LAUNCH: swap_lanes<<<1, 32>>>(out, 0x0000ffff, 0xffff0000)
// EXPECT: out = i ^ 1

extern "C" __global__ void swap_lanes(int *out, unsigned low, unsigned high) {
  __shared__ int tile[32];
  int t = threadIdx.x;
  tile[t] = t;
#ifdef FAULTY
  __syncwarp(t < 16 ? low | low << 1 : high | high >> 1);
#else
  __syncwarp(t < 16 ? low : high);
#endif
  out[t] = tile[t ^ 1];
}
