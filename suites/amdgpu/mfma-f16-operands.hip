// A matrix multiply takes A, B and the accumulator in that order, with its broadcast controls.
// MATRIX: amdgpu arch=gfx90a opt=O2

typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef float floats4 __attribute__((ext_vector_type(4)));

// CHECK-ISA-LABEL: {{^}}multiply:
// CHECK-ISA: v_mfma_f32_4x4x4f16 {{[av]}}[0:3], v[0:1], v[2:3], {{(a\[0:3\]|v\[4:7\])}} cbsz:1 abid:2 blgp:3
extern "C" __device__ __attribute__((used)) floats4 multiply(half4 a, half4 b, floats4 c) {
  return __builtin_amdgcn_mfma_f32_4x4x4f16(a, b, c, 1, 2, 3);
}
