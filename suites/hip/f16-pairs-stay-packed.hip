// A multiply-add of __half2 values is one packed instruction, and never goes through float.
// MATRIX: hip arch=gfx90a opt=O2
// CHECK-ISA: v_pk_fma_f16 [[RESULT:v[0-9]+]],
// CHECK-ISA: global_store_dword v{{[0-9]+}}, [[RESULT]],
// CHECK-ISA-NEVER: v_cvt_f32_f16
// BUDGET: count(v_pk_fma_f16) = 1

#include <hip/hip_runtime.h>

#include <hip/hip_fp16.h>

extern "C" __global__ void multiply_add(const __half2 *x, const __half2 *y, __half2 *z) {
  z[threadIdx.x] = __hfma2(x[threadIdx.x], y[threadIdx.x], z[threadIdx.x]);
}
