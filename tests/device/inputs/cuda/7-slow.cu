// MATRIX: nvptx
// LAUNCH: dawdle<<<1, 1>>>(6 * 1000 * 1000 * 1000)

__device__ unsigned long long now() {
  unsigned long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

extern "C" __global__ void dawdle(unsigned long long nanoseconds) {
  for (unsigned long long start = now(); now() - start < nanoseconds;) {}
}
