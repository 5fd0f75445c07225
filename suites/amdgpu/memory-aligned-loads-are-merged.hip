// Four floats that are aligned together move in one load and one store, and need no scratch.
// MATRIX: amdgpu arch=gfx90a opt=O2
// BUDGET: vgprs <= 16, spills = 0, stack = 0
// CHECK-ISA-NEVER: {{global_(load|store)_dword(x[23])? }}

// CHECK-ISA-LABEL: {{^}}copy:
// CHECK-ISA: v_lshlrev_b32_e32 [[OFFSET:v[0-9]+]], 4, v0
// CHECK-ISA: global_load_dwordx4 [[VALUE:v\[[0-9:]+\]]], [[OFFSET]], s[
// CHECK-ISA: global_store_dwordx4 [[OFFSET]], [[VALUE]], s[
extern "C" __global__ void copy(float4 *to, const float4 *from) { to[threadIdx.x] = from[threadIdx.x]; }
