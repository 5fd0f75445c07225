// HIP's scoped atomics keep both their scope and their ordering.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-LABEL: define {{.*}} @scoped(
// CHECK: [[FIRST=%*]] = atomicrmw add {{.*}} %p, i32 %v syncscope("workgroup{{(-one-as)?}}") acquire
// CHECK: [[SECOND=%*]] = atomicrmw xchg {{.*}} %p, i32 [[FIRST]] syncscope("agent{{(-one-as)?}}") release
// CHECK: atomicrmw or {{.*}} %p, i32 [[SECOND]] seq_cst
extern "C" __device__ __attribute__((used)) int scoped(int *p, int v) {
  v = __hip_atomic_fetch_add(p, v, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP);
  v = __hip_atomic_exchange(p, v, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  return __hip_atomic_fetch_or(p, v, __ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_SYSTEM);
}
