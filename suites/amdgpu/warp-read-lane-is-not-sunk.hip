// Reading the first active lane stays above a divergent branch, inside which another lane would be first.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}broadcast:
// CHECK-ISA-NOT: saveexec
// CHECK-ISA: v_readfirstlane_b32 [[FIRST:s[0-9]+]], v2{{$}}
// CHECK-ISA: s_and_saveexec_b64
// CHECK-ISA: v_mov_b32_e32 [[VALUE:v[0-9]+]], [[FIRST]]{{$}}
// CHECK-ISA: flat_store_dword v[0:1], [[VALUE]]{{$}}
extern "C" __device__ __attribute__((used)) void broadcast(int *out, int value, int flag) {
  int first = __builtin_amdgcn_readfirstlane(value);
  if (flag) *out = first;
}
