// Jump threading must not copy a barrier into both arms of a branch: threads would wait at different ones.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-LABEL: define {{.*}} @straddle(
// CHECK: call void @llvm.nvvm.barrier
// CHECK-NOT: call void @llvm.nvvm.barrier
// CHECK-PTX-LABEL: straddle(
// CHECK-PTX: st.volatile.{{.}}32 [[[P=%*]]],
// CHECK-PTX: {{bar|barrier}}.sync 0;
// CHECK-PTX-NOT: .sync
// CHECK-PTX: st.volatile.{{.}}32 [[[P]]+4],
// CHECK-PTX-NOT: .sync
extern "C" __device__ void straddle(volatile int *p, int flag) {
  if (flag) p[0] = 1;
  __syncthreads();
  if (flag) p[1] = 2;
}
