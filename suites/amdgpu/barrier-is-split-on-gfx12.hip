// gfx12 has no s_barrier: a barrier is a signal and then a wait on the same id.
// MATRIX: amdgpu arch=gfx1200 opt=O2
// REQUIRES: llvm19+

// CHECK-ISA-LABEL: {{^}}meet:
// CHECK-ISA: s_barrier_signal -1
// CHECK-ISA: s_barrier_wait -1
extern "C" __global__ void meet() { __syncthreads(); }
