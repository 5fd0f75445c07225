// bf16 fragments select the bf16 multiply, and reach it unconverted.
// MATRIX: amdgpu arch=gfx90a opt=O2
// CHECK-ISA-NEVER: v_cvt

typedef short bfloat4 __attribute__((ext_vector_type(4)));
typedef float floats4 __attribute__((ext_vector_type(4)));

// CHECK-ISA-LABEL: {{^}}multiply:
// CHECK-ISA: v_mfma_f32_16x16x16bf16_1k {{[av]}}[0:3], v[0:1], v[2:3], {{(a\[0:3\]|v\[4:7\])$}}
extern "C" __device__ __attribute__((used)) floats4 multiply(bfloat4 a, bfloat4 b, floats4 c) {
  return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, c, 0, 0, 0);
}
