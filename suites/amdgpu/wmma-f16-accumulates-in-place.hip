// On gfx11 a 16x16x16 multiply takes A, B and C in that order, and writes over C.
// MATRIX: amdgpu arch=gfx1100 opt=O2

typedef _Float16 half16 __attribute__((ext_vector_type(16)));
typedef float float8 __attribute__((ext_vector_type(8)));

// CHECK-ISA-LABEL: {{^}}multiply:
// CHECK-ISA: v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]{{$}}
extern "C" __device__ __attribute__((used)) float8 multiply(float8 c, half16 a, half16 b) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
}
