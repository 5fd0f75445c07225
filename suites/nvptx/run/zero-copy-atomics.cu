// Atomics from many blocks on host memory lose no update.
// MATRIX: nvptx
// CHECK-PTX: .entry count(
// CHECK-PTX: atom{{.*}}.add.{{[su]}}32
// CHECK-PTX: atom{{.*}}.max.s32
// BUFFER: counts i32[4] mapped = 10 * i
// BUFFER: highest i32[1] mapped = -1
// LAUNCH: count<<<8, 64>>>(counts, highest)
// EXPECT: counts = 10 * i + 128
// EXPECT: highest = 511

extern "C" __global__ void count(int *counts, int *highest) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&counts[i % 4], 1);
  atomicMax(highest, i);
}
