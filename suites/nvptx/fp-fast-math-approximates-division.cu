// Fast-math turns a float division into the approximate instruction.
// MATRIX: nvptx arch=sm_70 opt=O2
// FLAGS: -ffast-math
// CHECK-PTX-NEVER: div.rn

// CHECK-PTX-LABEL: ratio(
// CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [ratio_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[B=%*]], [ratio_param_1];
// CHECK-PTX: div.approx{{(.ftz)?}}.f32 [[RATIO=%*]], [[A]], [[B]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RATIO]];
extern "C" __device__ float ratio(float a, float b) { return a / b; }
