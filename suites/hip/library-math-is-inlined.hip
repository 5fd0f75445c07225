// A function of the device libraries is linked and inlined, and nothing else of them remains.
// MATRIX: hip arch=gfx90a opt=O2
// CHECK-NEVER: @__ocml_
// CHECK-ISA-LABEL: squash:
// CHECK-ISA: v_exp_f32
// CHECK-ISA: s_endpgm
// CHECK-ISA-NEVER: s_swappc_b64
// BUDGET: stack = 0

#include <hip/hip_runtime.h>

extern "C" __global__ void squash(float *x) { x[threadIdx.x] = tanhf(x[threadIdx.x]); }
