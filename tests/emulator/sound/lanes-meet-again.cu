// After a loop of uneven length and a cold branch, the warp is whole again.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// BUFFER: x u32[32] = i % 5
// BUFFER: masks u32[32]
// LAUNCH: rejoin<<<1, 32>>>(x, masks)
// EXPECT: masks = 0xffffffff

extern "C" __global__ void rejoin(unsigned *x, unsigned *masks) {
  volatile unsigned left = x[threadIdx.x];
  while (left > 0) left = left - 1;
  if (__builtin_expect(threadIdx.x == 7, 0)) x[7] = 0;
  unsigned mask;
  asm volatile("activemask.b32 %0;" : "=r"(mask) :: "memory");
  masks[threadIdx.x] = mask;
}
