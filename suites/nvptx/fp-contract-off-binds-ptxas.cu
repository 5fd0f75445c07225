// With contraction off, both operations carry .rn. Without it, ptxas would be free to fuse them after all.
// MATRIX: nvptx arch=sm_70 opt=O2
// FLAGS: -ffp-contract=off
// CHECK-PTX-NEVER: fma.

// CHECK-PTX-LABEL: residual(
// CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [residual_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[X=%*]], [residual_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[Y=%*]], [residual_param_2];
// CHECK-PTX-DAG: mul.rn.f32 [[PRODUCT=%*]], [[A]], [[X]];
// CHECK-PTX: sub.rn.f32 [[RESULT=%*]], [[PRODUCT]], [[Y]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RESULT]];
extern "C" __device__ float residual(float a, float x, float y) { return a * x - y; }
