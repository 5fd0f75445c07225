// A kernel's pointer parameters are known to be global, so no access through them is generic.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: {{(ld|st)\.[usbf]32}}

// CHECK-PTX-LABEL: copy(
// CHECK-PTX-DAG: ld.param{{.*}} [[TO=%*]], [copy_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[FROM=%*]], [copy_param_1];
// CHECK-PTX-DAG: cvta.to.global.u64 [[GLOBAL_TO=%*]], [[TO]];
// CHECK-PTX-DAG: cvta.to.global.u64 [[GLOBAL_FROM=%*]], [[FROM]];
// CHECK-PTX: ld.global.{{.}}32 [[VALUE=%*]], [[[GLOBAL_FROM]]+12];
// CHECK-PTX: st.global.{{.}}32 [[[GLOBAL_TO]]+4], [[VALUE]];
extern "C" __global__ void copy(int *to, int *from) { to[1] = from[3]; }
