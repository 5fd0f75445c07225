// A permute takes the lane's byte address before the value, and is awaited like any LDS operation.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}shuffle:
// CHECK-ISA: v_lshlrev_b32_e32 [[ADDRESS:v[0-9]+]], 2, v1
// CHECK-ISA: ds_bpermute_b32 v0, [[ADDRESS]], v0{{$}}
// CHECK-ISA-NEXT: s_waitcnt lgkmcnt(0)
extern "C" __device__ __attribute__((used)) int shuffle(int value, int lane) {
  return __builtin_amdgcn_ds_bpermute(lane << 2, value);
}
