// Without fast-math a division is scaled, refined and fixed up, so that it is correctly rounded.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}ratio:
// CHECK-ISA: v_div_scale_f32 [[SCALED:v[0-9]+]], {{.*}}, v1, v1, v0{{$}}
// CHECK-ISA: v_rcp_f32_e32 v{{[0-9]+}}, [[SCALED]]{{$}}
// CHECK-ISA: v_div_fmas_f32 [[QUOTIENT:v[0-9]+]],
// CHECK-ISA: v_div_fixup_f32 v0, [[QUOTIENT]], v1, v0{{$}}
extern "C" __device__ __attribute__((used)) float ratio(float a, float b) { return a / b; }
