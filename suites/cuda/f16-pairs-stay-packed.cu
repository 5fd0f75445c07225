// A multiply-add of __half2 values is one packed instruction, and never goes through float.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// CHECK-PTX: fma.rn.f16x2
// CHECK-PTX-NEVER: cvt.f32.f16
// CHECK-SASS: HFMA2{{(\.MMA)?}} [[RESULT=%*]], [[%*]], [[%*]], [[%*]]
// CHECK-SASS: STG.E {{.*}}, [[RESULT]]
// BUDGET: count(fma) = 1
// BUFFER: x f16[128] = i / 4.0
// BUFFER: y f16[128] = i % 5 + 1
// BUFFER: z f16[128] = i % 3 + 0.5
// LAUNCH: multiply_add<<<1, 64>>>(x, y, z)
// EXPECT: z = x[i] * y[i] + z[i]

#include <cuda_fp16.h>

extern "C" __global__ void multiply_add(const __half2 *x, const __half2 *y, __half2 *z) {
  z[threadIdx.x] = __hfma2(x[threadIdx.x], y[threadIdx.x], z[threadIdx.x]);
}
