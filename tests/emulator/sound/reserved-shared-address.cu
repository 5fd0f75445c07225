// Cooperative groups compute this address in unoptimised code, and leave it unused.
// MATRIX: nvptx arch=sm_80
// BUFFER: out i32[32]
// LAUNCH: ranks<<<1, 32>>>(out)
// EXPECT: out = i

extern "C" __global__ void ranks(int *out) {
  unsigned start;
  asm volatile("mov.u32 %0, %%reserved_smem_offset_1;" : "=r"(start));
  out[threadIdx.x] = threadIdx.x;
}
