// libdevice asks __nvvm_reflect whether to flush subnormals; the answer is folded in, and one path remains.
// MATRIX: nvptx arch=sm_70 opt=O2
// FLAGS: -fgpu-flush-denormals-to-zero
// CHECK-PTX-NEVER: {{__nvvm_reflect|bra|cvt.rmi.f32}}

extern "C" __device__ float __nv_floorf(float);

// CHECK-PTX-LABEL: round_down(
// CHECK-PTX-DAG: ld.param{{.*}} [[X=%*]], [round_down_param_1];
// CHECK-PTX: cvt.rmi.ftz.f32.f32 [[RESULT=%*]], [[X]];
// CHECK-PTX: st.global.{{.}}32 [[[%*]]], [[RESULT]];
extern "C" __global__ void round_down(float *out, float x) { *out = __nv_floorf(x); }
