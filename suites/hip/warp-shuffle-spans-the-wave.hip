// __shfl is one permute of the value, among as many lanes as the chip's wave has.
// MATRIX: hip arch=gfx90a,gfx1030 opt=O2
// The caller's lane is rounded down to a whole wave. LLVM may clear the mask's top two bits, which a shift discards.
// CHECK-IR-GFX90A: and i32 [[%*]], {{-64|1073741760}}
// CHECK-IR-GFX1030: and i32 [[%*]], {{-32|1073741792}}
// CHECK: call {{.*}} @llvm.amdgcn.ds.bpermute(i32 [[%*]], i32 %value)
// CHECK-ISA-LABEL: from_lane:
// CHECK-ISA: ds_bpermute_b32 v0, v{{[0-9]+}}, v0
// CHECK-ISA: s_waitcnt lgkmcnt(0)

#include <hip/hip_runtime.h>

extern "C" __device__ __attribute__((used)) int from_lane(int value, int lane) { return __shfl(value, lane); }
