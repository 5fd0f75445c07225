// __syncthreads waits for the store to shared memory, and the load comes after it.
// MATRIX: hip arch=gfx90a opt=O2
// CHECK: fence syncscope("workgroup") {{release|acq_rel|seq_cst}}
// CHECK: call void @llvm.amdgcn.s.barrier()
// CHECK-ISA: ds_write_b32
// CHECK-ISA: s_waitcnt {{.*}}lgkmcnt(0)
// CHECK-ISA: s_barrier
// CHECK-ISA: ds_read_b32
// BUDGET: shared = 1024, count(s_barrier) = 1

#include <hip/hip_runtime.h>

extern "C" __global__ void reverse(int *data) {
  __shared__ int tile[256];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[255 - threadIdx.x];
}
