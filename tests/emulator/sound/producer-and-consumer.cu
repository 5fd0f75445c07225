// Two warps hand a tile back and forth through named barriers.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// BUFFER: out i32[32]
// LAUNCH: relay<<<1, 64>>>(out, 4)
// EXPECT: out = 4 * (31 - i) + 6

extern "C" __global__ void relay(int *out, int rounds) {
  __shared__ int tile[32];
  int lane = threadIdx.x % 32, sum = 0;
  for (int round = 0; round < rounds; round++) {
    if (threadIdx.x >= 32) {
      tile[lane] = lane + round;
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      sum += tile[31 - lane];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  if (threadIdx.x < 32) out[lane] = sum;
}
