// A __shared__ array has its size and alignment in shared memory, and is reached without a generic address.
// MATRIX: nvptx arch=sm_70 opt=O2
// BUDGET: stage: shared = 512
// CHECK-PTX-NEVER: cvta.shared

// CHECK-PTX-LABEL: stage(
// CHECK-PTX-DAG: ld.param{{.*}} [[VALUE=%*]], [stage_param_1];
// CHECK-PTX: st.shared.{{.}}64 [[[%*]]], [[VALUE]];
// CHECK-PTX: ld.shared.{{.}}64 [[READ=%*]], [tile+40];
// CHECK-PTX: st.global.{{.}}64 [[[%*]]], [[READ]];
extern "C" { __shared__ double tile[64]; }
extern "C" __global__ void stage(double *out, double value) {
  tile[threadIdx.x] = value;
  __syncthreads();
  *out = tile[5];
}
