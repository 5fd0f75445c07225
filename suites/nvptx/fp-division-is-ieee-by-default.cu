// Without fast-math, division and square root are correctly rounded and keep subnormals.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: {{\.(approx|full|ftz)}}

// CHECK-PTX-LABEL: root_of_ratio(
// CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [root_of_ratio_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[B=%*]], [root_of_ratio_param_1];
// CHECK-PTX: div.rn.f32 [[RATIO=%*]], [[A]], [[B]];
// CHECK-PTX: sqrt.rn.f32 [[ROOT=%*]], [[RATIO]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[ROOT]];
extern "C" __device__ float root_of_ratio(float a, float b) { return __builtin_sqrtf(a / b); }
