// The halves of a warp reach `__syncthreads` in different arms of a branch.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: low i32[16]
// BUFFER: high i32[16]
// LAUNCH: swap_halves<<<1, 32>>>(low, high, 16)
// EXPECT: low = i + 16
// EXPECT: high = i

// The arms differ on both sides of the barrier, so that no compiler merges the two.
extern "C" __global__ void swap_halves(int *low, int *high, int half) {
  __shared__ int tile[32];
  int t = threadIdx.x;
#ifdef FAULTY
  if (t < half) {
    tile[t] = t;
    __syncthreads();
    low[t] = tile[t + half];
  } else {
    atomicExch(&tile[t], t);
    __syncthreads();
    atomicExch(&high[t - half], tile[t - half]);
  }
#else
  tile[t] = t;
  __syncthreads();
  if (t < half) low[t] = tile[t + half];
  else high[t - half] = tile[t - half];
#endif
}
