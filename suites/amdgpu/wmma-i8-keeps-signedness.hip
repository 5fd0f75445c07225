// An integer wmma marks A as signed and B as unsigned separately, and clamps when asked to.
// MATRIX: amdgpu arch=gfx1100 opt=O2

typedef int ints4 __attribute__((ext_vector_type(4)));
typedef int ints8 __attribute__((ext_vector_type(8)));

// CHECK-ISA-LABEL: {{^}}multiply:
// CHECK-ISA: v_wmma_i32_16x16x16_iu8 v[0:7], v[8:11], v[12:15], v[0:7] neg_lo:[1,0,0] clamp{{$}}
extern "C" __device__ __attribute__((used)) ints8 multiply(ints8 c, ints4 a, ints4 b) {
  return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a, false, b, c, true);
}
