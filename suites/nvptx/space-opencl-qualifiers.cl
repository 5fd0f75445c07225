// OpenCL's global, constant and local pointers each use their own state space.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: gather(
// CHECK-PTX-DAG: ld.param{{.*}} [[OUT=%*]], [gather_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[TABLE=%*]], [gather_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[SCRATCH=%*]], [gather_param_2];
// CHECK-PTX-DAG: ld.const.{{.}}32 [[A=%*]], [[[TABLE]]+4];
// CHECK-PTX-DAG: ld.shared.{{.}}32 [[B=%*]], [[[SCRATCH]]+8];
// CHECK-PTX: sub.s32 [[DIFFERENCE=%*]], [[A]], [[B]];
// CHECK-PTX: st.global.{{.}}32 [[[OUT]]], [[DIFFERENCE]];
void gather(global int *out, constant int *table, local int *scratch) { *out = table[1] - scratch[2]; }
