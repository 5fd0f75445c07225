// A shuffle stays above a divergent branch even if only one arm uses it: every lane in the mask must take part.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: leader_stores(
// CHECK-PTX-DAG: ld.param{{.*}} [[VALUE=%*]], [leader_stores_param_1];
// CHECK-PTX-NOT: bra
// CHECK-PTX: shfl.sync.bfly.b32 [[GOT=%*]], [[VALUE]], 1, 31, -1;
// CHECK-PTX: @[[%*]] bra
// CHECK-PTX: st.{{.}}32 [[[%*]]], [[GOT]];
extern "C" __device__ void leader_stores(int *out, int value) {
  int got = __shfl_xor_sync(~0u, value, 1);
  if (threadIdx.x == 0) *out = got;
}
