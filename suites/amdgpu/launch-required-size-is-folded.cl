// A required work-group size reaches the runtime, and the ids of its unit dimensions are known to be zero.
// MATRIX: amdgpu arch=gfx900 opt=O2

// CHECK-ISA-LABEL: {{^}}column:
// CHECK-ISA: v_mov_b32_e32 [[ZERO:v[0-9]+]], 0{{$}}
// CHECK-ISA: global_store_dword v{{[0-9]+}}, [[ZERO]], s[
// CHECK-ISA: .reqd_workgroup_size:
// CHECK-ISA-NEXT: - 32{{$}}
// CHECK-ISA-NEXT: - 1{{$}}
// CHECK-ISA-NEXT: - 2{{$}}
kernel __attribute__((reqd_work_group_size(32, 1, 2))) void column(global uint *out) { *out = get_local_id(1); }
