// Each operation of cuda::atomic_ref keeps the scope of its type and the ordering of its call.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// CHECK-PTX: atom.add.relaxed.cta.{{.}}32
// CHECK-PTX: atom.add.acq_rel.gpu.{{.}}32
// CHECK-PTX: ld.acquire.gpu.b32
// CHECK-PTX: st.release.sys.b32
// CHECK-PTX-NEVER: fence.sc
// BUFFER: blocks i32[4] = 0
// BUFFER: total i32[1] = 0
// BUFFER: slots i32[128] = i
// LAUNCH: count<<<4, 32>>>(blocks, total, slots)
// EXPECT: blocks = 32
// EXPECT: total = 2 * 128
// EXPECT: slots = i + 7

#include <cuda/atomic>

template <cuda::thread_scope Scope> using Atomic = cuda::atomic_ref<int, Scope>;

extern "C" __global__ void count(int *blocks, int *total, int *slots) {
  Atomic<cuda::thread_scope_block>(blocks[blockIdx.x]).fetch_add(1, cuda::memory_order_relaxed);
  Atomic<cuda::thread_scope_device>(*total).fetch_add(2, cuda::memory_order_acq_rel);
  int &slot = slots[blockIdx.x * blockDim.x + threadIdx.x];
  int seen = Atomic<cuda::thread_scope_device>(slot).load(cuda::memory_order_acquire);
  Atomic<cuda::thread_scope_system>(slot).store(seen + 7, cuda::memory_order_release);
}
