// The target of a `cp.async` is read after a barrier, which does not wait for the copy.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: in i32[32] = i
// BUFFER: out i32[32]
// LAUNCH: reverse<<<1, 32>>>(in, out, 32)
// EXPECT: out = 31 - i

static __device__ void start_copy(int *to, const int *from) {
  asm volatile("{\n"
               ".reg .u64 to, from;\n"
               "cvta.to.shared.u64 to, %0;\n"
               "cvta.to.global.u64 from, %1;\n"
               "cp.async.ca.shared.global [to], [from], 4;\n"
               "cp.async.commit_group;\n"
               "}"
               :
               : "l"(to), "l"(from)
               : "memory");
}

extern "C" __global__ void reverse(const int *in, int *out, int n) {
  __shared__ int tile[32];
  int t = threadIdx.x;
  tile[t] = -1;
  __syncthreads();
  start_copy(&tile[t], &in[t]);
#ifndef FAULTY
  asm volatile("cp.async.wait_group 0;" ::: "memory");
#endif
  __syncthreads();
  out[t] = tile[n - 1 - t];
  asm volatile("cp.async.wait_all;" ::: "memory");
}
