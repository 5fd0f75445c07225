// Two floats narrow to a pair of bfloat16 in one instruction, which rounds to nearest even.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// CHECK-PTX-DAG: ld.global.{{.}}32 [[LOW=%*]], [[[ADDRESS=%*]]];
// CHECK-PTX-DAG: ld.global.{{.}}32 [[HIGH=%*]], [[[ADDRESS]]+4];
// CHECK-PTX: cvt.rn.bf16x2.f32 [[%*]], [[HIGH]], [[LOW]];
// CHECK-SASS: F2FP.BF16{{.*}}.PACK_AB
// Neighbours are 2 apart from 256 up, so the inputs hold ties in both directions.
// BUFFER: x f32[128] = 256 + i / 2.0
// BUFFER: y bf16[128]
// LAUNCH: narrow<<<1, 64>>>(x, y)
// EXPECT: y = 2 * rint(x[i] / 2)

#include <cuda_bf16.h>

extern "C" __global__ void narrow(const float *x, __nv_bfloat162 *y) {
  const float *pair = x + 2 * threadIdx.x;
  y[threadIdx.x] = __floats2bfloat162_rn(pair[0], pair[1]);
}
