// Conversion to bf16 rounds to nearest even, through inline PTX since LLVM 14 has no such type for this target.
// MATRIX: nvptx arch=sm_80,sm_90
// CHECK: asm "cvt.rn.bf16.f32
// CHECK-PTX: cvt.rn.bf16.f32 %rs{{[0-9]+}}, %{{[fr][0-9]+}};
// BUFFER: x f32[512] = 250 + i * 0.25
// BUFFER: narrowed bf16[512]
// LAUNCH: narrow<<<2, 256>>>(x, narrowed)
// EXPECT: narrowed = x[i]

extern "C" __global__ void narrow(const float *x, unsigned short *narrowed) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrowed[i]) : "f"(x[i]));
}
