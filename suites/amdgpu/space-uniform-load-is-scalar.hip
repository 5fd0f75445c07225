// A load that is the same in every lane, from constant memory, goes through the scalar unit.
// MATRIX: amdgpu arch=gfx90a opt=O2
// CHECK-ISA-NEVER: {{(global|flat)_load}}

__constant__ int table[8];

// CHECK-ISA-LABEL: {{^}}broadcast:
// CHECK-ISA: s_add_u32 [[LOW:s[0-9]+]], [[LOW]], table@
// CHECK-ISA: s_load_dword [[ENTRY:s[0-9]+]], s[
// CHECK-ISA: v_mov_b32_e32 [[VALUE:v[0-9]+]], [[ENTRY]]{{$}}
// CHECK-ISA: global_store_dword v{{[0-9]+}}, [[VALUE]], s[
extern "C" __global__ void broadcast(int *out) { out[threadIdx.x] = table[3]; }
