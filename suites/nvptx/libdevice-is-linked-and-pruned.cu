// A libdevice call is resolved and inlined, and the rest of the library does not come with it.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: {{\.func|call|__nvvm_reflect}}

extern "C" __device__ float __nv_fast_log2f(float);

// CHECK-PTX-LABEL: logarithm(
// CHECK-PTX-DAG: ld.param{{.*}} [[X=%*]], [logarithm_param_1];
// CHECK-PTX: lg2.approx.f32 [[RESULT=%*]], [[X]];
// CHECK-PTX: st.global.{{.}}32 [[[%*]]], [[RESULT]];
extern "C" __global__ void logarithm(float *out, float x) { *out = __nv_fast_log2f(x); }
