// The launch sizes shared memory, below and above the 48 KiB that a kernel has unasked.
// MATRIX: nvptx
// CHECK: @staging = external {{.*}}addrspace(3) global [0 x float]
// CHECK-PTX: .extern .shared {{.*}}staging[]
// BUFFER: small f32[100] = i
// BUFFER: large f32[15000] = i
// LAUNCH: reverse<<<1, 64, 100 * 4>>>(small, 100)
// LAUNCH: reverse<<<1, 256, 15000 * 4>>>(large, 15000)
// EXPECT: small = 99 - i
// EXPECT: large = 14999 - i

extern __shared__ float staging[];

extern "C" __global__ void reverse(float *x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) staging[i] = x[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = staging[n - 1 - i];
}
