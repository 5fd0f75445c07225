// Atomics on shared memory, then on global memory.
// MATRIX: nvptx
// CHECK-PTX-O2: atom{{.*}}.shared{{.*}}.add.u32
// CHECK-PTX: bar.sync
// CHECK-PTX: atom{{.*}}.add.u32
// BUFFER: samples u8[2048] = i * i % 251
// BUFFER: bins u32[16] = 0
// LAUNCH: histogram<<<8, 256>>>(samples, bins)
// EXPECT: bins = sum(k in 0..2048, samples[k] / 16 == i)

extern "C" __global__ void histogram(const unsigned char *samples, unsigned *bins) {
  __shared__ unsigned own[16];
  unsigned lane = threadIdx.x;
  if (lane < 16) own[lane] = 0;
  __syncthreads();
  atomicAdd(&own[samples[blockIdx.x * blockDim.x + lane] / 16], 1);
  __syncthreads();
  if (lane < 16) atomicAdd(&bins[lane], own[lane]);
}
