// Inline assembly gets a scalar register for "s", a vector one for "v" and a literal for "n".
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}scale:
// CHECK-ISA: s_movk_i32 [[FACTOR:s[0-9]+]], 0x3e8
// CHECK-ISA: v_mad_u32_u24 v0, [[FACTOR]], v1, 12{{$}}
extern "C" __device__ __attribute__((used)) int scale(int, int x) {
  int result;
  asm("v_mad_u32_u24 %0, %2, %1, %3" : "=v"(result) : "v"(x), "s"(1000), "n"(3 * 4));
  return result;
}
