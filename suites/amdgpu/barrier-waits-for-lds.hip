// An LDS write has completed before the barrier, and the read comes after it.
// MATRIX: amdgpu arch=gfx90a,gfx1030 opt=O2

// CHECK-ISA-LABEL: {{^}}exchange:
// CHECK-ISA: v_mov_b32_e32 [[VALUE:v[0-9]+]], s{{[0-9]+}}
// CHECK-ISA: ds_write_b32 v{{[0-9]+}}, [[VALUE]]{{$}}
// CHECK-ISA: s_waitcnt {{.*}}lgkmcnt(0)
// CHECK-ISA-NOT: ds_
// CHECK-ISA: s_barrier
// CHECK-ISA: ds_read_b32 [[READ:v[0-9]+]],
// CHECK-ISA: s_waitcnt lgkmcnt(0)
// CHECK-ISA: global_store_dword v{{[0-9]+}}, [[READ]], s[
extern "C" __global__ void exchange(int *out, int value) {
  __shared__ int tile[256];
  tile[threadIdx.x] = value;
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}
