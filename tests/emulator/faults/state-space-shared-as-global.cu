// A generic pointer to shared memory is given to `ld.global`.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[32]
// LAUNCH: reverse<<<1, 32>>>(out, 32)
// EXPECT: out = 31 - i

extern "C" __global__ void reverse(int *out, int n) {
  __shared__ int tile[32];
  int t = threadIdx.x;
  tile[t] = t;
  __syncthreads();
  int value;
#ifdef FAULTY
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(&tile[n - 1 - t]) : "memory");
#else
  asm volatile("ld.u32 %0, [%1];" : "=r"(value) : "l"(&tile[n - 1 - t]) : "memory");
#endif
  out[t] = value;
}
