// Fast-math turns a division into a reciprocal and a multiply.
// MATRIX: amdgpu arch=gfx90a opt=O2
// FLAGS: -ffast-math
// CHECK-ISA-NEVER: v_div_

// CHECK-ISA-LABEL: {{^}}ratio:
// CHECK-ISA: v_rcp_f32_e32 v1, v1{{$}}
// CHECK-ISA: v_mul_f32_e32 v0, {{(v0, v1|v1, v0)$}}
extern "C" __device__ __attribute__((used)) float ratio(float a, float b) { return a / b; }
