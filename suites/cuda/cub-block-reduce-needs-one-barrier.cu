// CUB's BlockReduce shuffles within each warp, and joins the warps through shared memory with one barrier.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// CHECK-PTX-COUNT-5: shfl.sync.down.b32
// CHECK-PTX: st.shared
// CHECK-PTX: {{bar(rier)?}}.sync 0;
// CHECK-PTX: ld.shared
// CHECK-SASS: BAR.SYNC
// BUDGET: count(bar.sync, barrier.sync) = 1, stack = 0
// BUFFER: x f32[256] = i + 1
// BUFFER: sums f32[2]
// LAUNCH: sum_blocks<<<2, 128>>>(x, sums)
// EXPECT: sums = sum(k in 0..128, x[i * 128 + k])

#include <cub/block/block_reduce.cuh>

extern "C" __global__ void sum_blocks(const float *x, float *sums) {
  using Reduce = cub::BlockReduce<float, 128>;
  __shared__ Reduce::TempStorage storage;
  float sum = Reduce(storage).Sum(x[blockIdx.x * 128 + threadIdx.x]);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
