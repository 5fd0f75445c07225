// The lanes of one warp take a lock in turn.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// BUFFER: lock i32[1] = 0
// BUFFER: sum i32[1] = 0
// LAUNCH: locked<<<3, 70>>>(lock, sum)
// EXPECT: sum = 3 * 69 * 70 / 2

extern "C" __global__ void locked(int *lock, int *sum) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  *sum += threadIdx.x;
  __threadfence();
  atomicExch(lock, 0);
}
