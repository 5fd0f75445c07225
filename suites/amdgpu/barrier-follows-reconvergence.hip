// A divergent branch masks lanes off, and they are all back before the barrier, which is not duplicated.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}straddle:
// CHECK-ISA: s_and_saveexec_b64 [[SAVED:s\[[0-9:]+\]]],
// CHECK-ISA: global_store_dword
// CHECK-ISA: s_or_b64 exec, exec, [[SAVED]]
// CHECK-ISA: s_barrier
// CHECK-ISA-NOT: s_barrier
// CHECK-ISA: s_and_saveexec_b64
// CHECK-ISA-NOT: s_barrier
// CHECK-ISA: s_endpgm
extern "C" __global__ void straddle(int *p) {
  bool is_low = threadIdx.x < 5;
  if (is_low) p[threadIdx.x] = 1;
  __syncthreads();
  if (is_low) p[threadIdx.x + 64] = 2;
}
