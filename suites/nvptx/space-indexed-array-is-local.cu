// An array indexed at run time lives in the thread's own local memory.
// MATRIX: nvptx arch=sm_70 opt=O2
// BUDGET: stack = 256

// CHECK-PTX-LABEL: .entry scatter(
// CHECK-PTX: .local .align {{4|8|16}} .b8 [[DEPOT:[{{.}}_A-Za-z0-9]+]][256];
// CHECK-PTX: mov.{{.}}64 %SPL, [[DEPOT]];
// CHECK-PTX: ld.param{{.*}} [[VALUE=%*]], [scatter_param_3];
// CHECK-PTX: st.local.{{.}}32 [[[%*]]], [[VALUE]];
// CHECK-PTX: ld.local.{{.}}32 [[READ=%*]], [[[%*]]];
// CHECK-PTX: st.global.{{.}}32 [[[%*]]], [[READ]];
extern "C" __global__ void scatter(int *out, int to, int from, int value) {
  int slots[64];
  slots[to] = value;
  *out = slots[from];
}
