// gfx9 runs 64 lanes and gfx10 runs 32, in the metadata and in the execution mask alike.
// MATRIX: amdgpu arch=gfx90a,gfx1030 opt=O2

// CHECK-ISA-LABEL: {{^}}leader:
// CHECK-ISA-GFX90A: v_cmp_eq_u32_e32 vcc, 0, v0
// CHECK-ISA-GFX90A: s_and_saveexec_b64 s[{{[0-9:]+}}], vcc{{$}}
// CHECK-ISA-GFX90A: .wavefront_size: 64
// CHECK-ISA-GFX1030: v_cmp{{x?}}_eq_u32_e32 {{(vcc_lo, )?}}0, v0
// CHECK-ISA-GFX1030-NOT: saveexec_b64
// CHECK-ISA-GFX1030: .wavefront_size: 32
extern "C" __global__ void leader(int *out) {
  if (threadIdx.x == 0) *out = 1;
}
