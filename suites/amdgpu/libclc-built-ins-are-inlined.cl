// Linked with libclc, OpenCL's built-ins become the instructions that implement them, and no call remains.
// MATRIX: amdgpu arch=gfx900 opt=O2
// CHECK-ISA-NEVER: s_swappc

// CHECK-ISA-LABEL: {{^}}high_product:
// CHECK-ISA: v_mul_hi_u32 v0, {{v0, v1|v1, v0}}{{$}}
uint high_product(uint a, uint b) { return mul_hi(a, b); }

// CHECK-ISA-LABEL: {{^}}fused:
// CHECK-ISA: v_fma_f64 v[0:1], v[0:1], v[2:3], v[4:5]{{$}}
double fused(double a, double b, double c) { return fma(a, b, c); }
