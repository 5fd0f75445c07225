// A tile of 16 threads sums its floats in four shuffles, with no barrier and no shared memory.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// CHECK-PTX-COUNT-4: shfl.sync.bfly.b32
// 0x101f splits the warp into segments of 16 lanes.
// CHECK-SASS-COUNT-4: SHFL.BFLY {{.*}}, 0x101f
// BUDGET: count(shfl) = 4, barriers = 0, shared = 0
// BUFFER: x f32[64] = i * i + 1
// BUFFER: sums f32[64]
// LAUNCH: sum_tiles<<<1, 64>>>(x, sums)
// EXPECT: sums = sum(k in 0..16, x[i / 16 * 16 + k])

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

extern "C" __global__ void sum_tiles(const float *x, float *sums) {
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  sums[threadIdx.x] = cg::reduce(tile, x[threadIdx.x], cg::plus<float>());
}
