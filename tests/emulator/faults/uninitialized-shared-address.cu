// An index that was never written to shared memory picks an element of a table.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: table i32[32] = 5
// BUFFER: out i32[32]
// LAUNCH: gather<<<1, 32>>>(table, out, 32)
// EXPECT: out = 5

extern "C" __global__ void gather(const int *table, int *out, int n) {
  __shared__ int indices[32];
  int t = threadIdx.x;
#ifdef FAULTY
  if (t < n - 1) indices[t] = t;
#else
  if (t < n) indices[t] = t;
#endif
  __syncthreads();
  out[t] = table[indices[n - 1 - t] & 31];
}
