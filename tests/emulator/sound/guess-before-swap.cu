// A compare-and-swap loop starts from a plain load, and most threads never swap.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// BUFFER: highest f32[1] = 0
// LAUNCH: raise<<<4, 64>>>(highest)
// EXPECT: highest = 99

extern "C" __global__ void raise(float *highest) {
  float own = (blockIdx.x * 64 + threadIdx.x) * 37 % 100;
  int seen = *(int *)highest;
  while (__int_as_float(seen) < own) {
    int before = atomicCAS((int *)highest, seen, __float_as_int(own));
    if (before == seen) break;
    seen = before;
  }
}
