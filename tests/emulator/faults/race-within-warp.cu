// Lanes swap values through shared memory with no warp barrier, as if they ran in lockstep.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[32]
// LAUNCH: swap_lanes<<<1, 32>>>(out, 1)
// EXPECT: out = i ^ 1

extern "C" __global__ void swap_lanes(int *out, int distance) {
  __shared__ int tile[32];
  int t = threadIdx.x;
  tile[t] = -1;
  __syncthreads();
  tile[t] = t;
#ifndef FAULTY
  __syncwarp();
#endif
  out[t] = tile[t ^ distance];
}
