// Flushing subnormals marks f32 arithmetic, and leaves f64 alone.
// MATRIX: nvptx arch=sm_70 opt=O2
// FLAGS: -fgpu-flush-denormals-to-zero

// CHECK-PTX-LABEL: narrow(
// CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [narrow_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[B=%*]], [narrow_param_1];
// CHECK-PTX: sub{{(.rn)?}}.ftz.f32 [[RESULT=%*]], [[A]], [[B]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RESULT]];
extern "C" __device__ float narrow(float a, float b) { return a - b; }

// CHECK-PTX-LABEL: wide(
// CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [wide_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[B=%*]], [wide_param_1];
// CHECK-PTX: sub{{(.rn)?}}.f64 [[RESULT=%*]], [[A]], [[B]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RESULT]];
extern "C" __device__ double wide(double a, double b) { return a - b; }
