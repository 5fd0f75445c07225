// LLVM leaves undefined the bits of an amount that a wrapping shift ignores, and the bytes that a `prmt` drops.
// MATRIX: nvptx arch=sm_80
// BUFFER: unset u32[32]
// BUFFER: out u32[32]
// LAUNCH: rotate<<<1, 32>>>(unset, out)
// EXPECT: out = 1 << i

extern "C" __global__ void rotate(const unsigned *unset, unsigned *out) {
  unsigned amount = unset[threadIdx.x] * 96 | threadIdx.x;
    asm("{ .reg .b32 unwritten; prmt.b32 %0, unwritten, %0, 0x3334; }" : "+r"(amount));
  asm("shf.l.wrap.b32 %0, 1, 1, %1;" : "=r"(out[threadIdx.x]) : "r"(amount));
}
