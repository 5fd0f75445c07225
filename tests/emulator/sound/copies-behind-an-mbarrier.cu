// An mbarrier tracks asynchronous copies over several phases.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// BUFFER: x i32[192] = i
// BUFFER: out i32[64]
// LAUNCH: staged<<<1, 64>>>(x, out)
// EXPECT: out = 3 * (63 - i) + 192
#include <cuda/barrier>

extern "C" __global__ void staged(const int *x, int *out) {
  __shared__ int tile[64];
  __shared__ long long room;
  auto &barrier = *reinterpret_cast<cuda::barrier<cuda::thread_scope_block> *>(&room);
  if (threadIdx.x == 0) init(&barrier, 64);
  __syncthreads();
  int sum = 0;
  for (int stage = 0; stage < 3; stage++) {
    cuda::memcpy_async(&tile[threadIdx.x], &x[stage * 64 + threadIdx.x], cuda::aligned_size_t<4>(4), barrier);
    barrier.arrive_and_wait();
    sum += tile[63 - threadIdx.x];
    barrier.arrive_and_wait();
  }
  out[threadIdx.x] = sum;
}
