// A function that reaches a barrier stays convergent, and one that provably does not loses the mark.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK: define {{.*}} @waits() {{.*}}#[[WAITS:[0-9]+]]
extern "C" __device__ void waits() { __syncthreads(); }

// CHECK: define {{.*}} @computes({{.*}}#[[COMPUTES:[0-9]+]]
extern "C" __device__ int computes(int x) { return x + 1; }

// CHECK: attributes #[[WAITS]] = { convergent
// CHECK: attributes #[[COMPUTES]] = {
// CHECK-NOT: convergent
// CHECK-SAME: }
