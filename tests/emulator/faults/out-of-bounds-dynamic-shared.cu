// The tile is padded after every 32 elements, and the launch gives no room for the padding.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[48]
// LAUNCH: reverse<<<1, 48, 48 * 4>>>(out, 48)
// EXPECT: out = 47 - i

static __device__ int place(int index) {
#ifdef FAULTY
  return index + index / 32;
#else
  return index;
#endif
}

extern "C" __global__ void reverse(int *out, int n) {
  extern __shared__ int tile[];
  int t = threadIdx.x;
  tile[place(t)] = t;
  __syncthreads();
  out[t] = tile[place(n - 1 - t)];
}
