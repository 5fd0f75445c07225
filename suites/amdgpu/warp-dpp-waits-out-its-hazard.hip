// On gfx9 a DPP read needs two wait states after the write of its source, and keeps its controls.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}from_neighbour:
// CHECK-ISA: v_sub_u32_e32 [[SOURCE:v[0-9]+]], v1, v2
// CHECK-ISA-NEXT: s_nop 1
// CHECK-ISA-NEXT: v_mov_b32_dpp v0, [[SOURCE]] row_shr:1 row_mask:0xa bank_mask:0x3{{$}}
extern "C" __device__ __attribute__((used)) int from_neighbour(int old, int a, int b) {
  return __builtin_amdgcn_update_dpp(old, a - b, 0x111, 0xa, 0x3, false);
}
