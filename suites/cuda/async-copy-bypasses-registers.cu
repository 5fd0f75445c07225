// A pipeline's copy goes from global to shared memory with no register between, and is awaited before it is read.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// CHECK-PTX: cp.async.cg.shared.global {{.*}}, 16
// CHECK-PTX: cp.async.commit_group;
// CHECK-PTX: cp.async.wait_group 0;
// CHECK-PTX: {{bar(rier)?}}.sync 0;
// CHECK-PTX: ld.shared
// CHECK-SASS: LDGSTS.E.BYPASS.128
// CHECK-SASS: DEPBAR.LE SB0, 0x0
// CHECK-SASS: LDS
// CHECK-SASS-NEVER: {{ (LDG|STS)[. ]}}
// BUFFER: x i32[256] = 3 * i + 1
// BUFFER: y i32[64]
// LAUNCH: stage<<<1, 64>>>(x, y)
// EXPECT: y = x[4 * (63 - i) + 1]

#include <cuda_pipeline.h>

extern "C" __global__ void stage(const int4 *x, int *y) {
  __shared__ int4 tile[64];
  __pipeline_memcpy_async(&tile[threadIdx.x], &x[threadIdx.x], sizeof(int4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  y[threadIdx.x] = tile[63 - threadIdx.x].y;
}
