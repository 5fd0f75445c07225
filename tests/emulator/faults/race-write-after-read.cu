// A warp refills its part of a tile that another warp may still be reading.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[64]
// LAUNCH: reverse_twice<<<1, 64>>>(out, 64)
// EXPECT: out = i + 100

extern "C" __global__ void reverse_twice(int *out, int n) {
  __shared__ int tile[64];
  int t = threadIdx.x;
  tile[t] = t;
  __syncthreads();
  int value = tile[n - 1 - t];
#ifndef FAULTY
  __syncthreads();
#endif
  tile[t] = value + 100;
  __syncthreads();
  out[t] = tile[n - 1 - t];
}
