// The hardware does not wait for a matrix result, so the compiler puts idle cycles before its first use.
// MATRIX: amdgpu arch=gfx908 opt=O2

typedef int ints4 __attribute__((ext_vector_type(4)));

// CHECK-ISA-LABEL: {{^}}corner:
// CHECK-ISA: v_mfma_i32_16x16x16i8 a[[[#FIRST:]]:[[#]]], v0, v1, {{0|a\[}}
// CHECK-ISA-NEXT: s_nop {{[7-9]$}}
// CHECK-ISA: v_accvgpr_read_b32 v0, a[[#FIRST+2]]
extern "C" __device__ __attribute__((used)) int corner(int a, int b) {
  return __builtin_amdgcn_mfma_i32_16x16x16i8(a, b, ints4{}, 0, 0, 0)[2];
}
