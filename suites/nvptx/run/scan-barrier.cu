// A prefix sum is right only if no load or store moves across either barrier.
// MATRIX: nvptx
// CHECK-PTX: .entry scan(
// CHECK-PTX: bar.sync
// CHECK-PTX: bar.sync
// BUFFER: x u32[512] = i * i % 17
// LAUNCH: scan<<<1, 512>>>(x)
// EXPECT: x = sum(k in 0..i + 1, x[k])

extern "C" __global__ void scan(unsigned *x) {
  __shared__ unsigned sums[512];
  unsigned lane = threadIdx.x;
  sums[lane] = x[lane];
  for (unsigned reach = 1; reach < blockDim.x; reach *= 2) {
    __syncthreads();
    unsigned before = lane >= reach ? sums[lane - reach] : 0;
    __syncthreads();
    sums[lane] += before;
  }
  x[lane] = sums[lane];
}
