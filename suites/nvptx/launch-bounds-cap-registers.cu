// Two blocks of 1,024 threads leave each thread 32 registers, and the kernel is held to that though it wants more.
// MATRIX: nvptx arch=sm_70 opt=O2
// BUDGET: bounded: registers <= 32
// BUDGET: unbounded: registers > 32

static __device__ __forceinline__ void reverse(volatile float *p) {
  float held[40];
#pragma unroll
  for (int i = 0; i < 40; ++i) held[i] = p[i];
#pragma unroll
  for (int i = 0; i < 40; ++i) p[i] = held[39 - i];
}

// CHECK-PTX-LABEL: .entry bounded(
// CHECK-PTX: .maxntid 1024{{(, 1, 1)?$}}
// CHECK-PTX-NEXT: .minnctapersm 2{{$}}
extern "C" __global__ void __launch_bounds__(1024, 2) bounded(float *p) { reverse(p); }
extern "C" __global__ void unbounded(float *p) { reverse(p); }
