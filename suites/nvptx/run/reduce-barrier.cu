// A tree reduction in shared memory, launched twice: once for each block, then over the blocks' sums.
// MATRIX: nvptx
// CHECK: addrspace(3) global [256 x i32]
// CHECK: call void @llvm.nvvm.barrier
// CHECK-PTX: .shared {{.*}}partial[1024]
// CHECK-PTX: bar.sync
// BUFFER: x i32[4096] = i * 7 % 101 - 50
// BUFFER: sums i32[16]
// BUFFER: total i32[1]
// LAUNCH: reduce<<<16, 256>>>(x, sums)
// EXPECT: sums = sum(k in 0..256, x[256 * i + k])
// LAUNCH: reduce<<<1, 16>>>(sums, total)
// EXPECT: total = sum(k in 0..4096, x[k])

extern "C" __global__ void reduce(const int *x, int *sums) {
  __shared__ int partial[256];
  unsigned lane = threadIdx.x;
  partial[lane] = x[blockIdx.x * blockDim.x + lane];
  for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (lane < stride) partial[lane] += partial[lane + stride];
  }
  if (lane == 0) sums[blockIdx.x] = partial[0];
}
