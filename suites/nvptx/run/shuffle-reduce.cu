// A butterfly leaves a warp's sum in every lane.
// MATRIX: nvptx
// CHECK: @llvm.nvvm.shfl.sync.bfly.f32
// CHECK-PTX: shfl.sync.bfly.b32
// CHECK-PTX-NEVER: .shared
// BUFFER: x f32[128] = i * 0.5
// LAUNCH: warp_sum<<<2, 64>>>(x)
// EXPECT: x = sum(k in 0..32, x[i / 32 * 32 + k])

extern "C" __global__ void warp_sum(float *x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float total = x[i];
  for (int distance = 16; distance > 0; distance /= 2) total += __shfl_xor_sync(~0u, total, distance);
  x[i] = total;
}
