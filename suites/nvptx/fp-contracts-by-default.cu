// CUDA fuses a multiply and an add by default, even across statements.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: axpy(
// CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [axpy_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[X=%*]], [axpy_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[Y=%*]], [axpy_param_2];
// CHECK-PTX: fma.rn.f32 [[RESULT=%*]], [[A]], [[X]], [[Y]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RESULT]];
extern "C" __device__ float axpy(float a, float x, float y) {
  float product = a * x;
  return product + y;
}
