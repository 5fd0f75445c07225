// A kernel's pointer arguments are known to be global, so no access through them is flat.
// MATRIX: amdgpu arch=gfx90a opt=O2
// CHECK-ISA-NEVER: flat_{{load|store}}

// CHECK-ISA-LABEL: {{^}}shift:
// CHECK-ISA: v_lshlrev_b32_e32 [[OFFSET:v[0-9]+]], 2, v0
// CHECK-ISA: global_load_dword [[VALUE:v[0-9]+]], [[OFFSET]], [[BASE:s\[[0-9:]+\]]] offset:256
// CHECK-ISA: s_waitcnt vmcnt(0)
// CHECK-ISA: global_store_dword [[OFFSET]], [[VALUE]], [[BASE]]{{$}}
extern "C" __global__ void shift(int *p) {
  int *mine = p + threadIdx.x;
  mine[0] = mine[64];
}
