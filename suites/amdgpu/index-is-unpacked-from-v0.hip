// gfx90a packs the three work-item ids into v0, ten bits each. Earlier chips give each a register.
// MATRIX: amdgpu arch=gfx900,gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}row:
// CHECK-ISA-GFX90A: v_bfe_u32 [[Y:v[0-9]+]], v0, 10, 10
// CHECK-ISA-GFX90A: global_store_dword v{{[0-9]+}}, [[Y]], s[
// CHECK-ISA-GFX900: global_store_dword v{{[0-9]+}}, v1, s[
// CHECK-ISA: .amdhsa_system_vgpr_workitem_id 1{{$}}
extern "C" __global__ void row(unsigned *out) { *out = threadIdx.y; }
