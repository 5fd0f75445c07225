// Compilers rotate this loop, so that it goes round by falling through.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// BUFFER: flag i32[1] = 0
// LAUNCH: wait<<<1, 64>>>(flag)
// EXPECT: flag = 1

extern "C" __global__ void wait(volatile int *flag) {
  if (threadIdx.x == 32)
    *flag = 1;
  while (*flag != 1)
    asm volatile("nanosleep.u32 20;");
}
