// HIP fuses a multiply and an add by default, but not where a pragma forbids it.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}fused:
// CHECK-ISA: v_fma_f32 v0, v0, v1, -v2{{$}}
extern "C" __device__ __attribute__((used)) float fused(float a, float x, float y) { return a * x - y; }

// CHECK-ISA-LABEL: {{^}}separate:
// CHECK-ISA: v_mul_f32_e32 [[PRODUCT:v[0-9]+]], v0, v1{{$}}
// CHECK-ISA-NEXT: v_sub_f32_e32 v0, [[PRODUCT]], v2{{$}}
extern "C" __device__ __attribute__((used)) float separate(float a, float x, float y) {
#pragma clang fp contract(off)
  return a * x - y;
}
