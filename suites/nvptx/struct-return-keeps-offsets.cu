// A struct is returned in parameter space, each member at its offset.
// MATRIX: nvptx arch=sm_70 opt=O2

struct Pair { int key; double value; };

// CHECK-PTX: .func (.param .align 8 .b8 func_retval0[16]) make_pair(
// CHECK-PTX-DAG: ld.param{{.*}} [[KEY=%*]], [make_pair_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[VALUE=%*]], [make_pair_param_0];
// CHECK-PTX-DAG: st.param.{{.}}32 [func_retval0{{(\+0)?}}], [[KEY]];
// CHECK-PTX-DAG: st.param.{{.}}64 [func_retval0+8], [[VALUE]];
extern "C" __device__ Pair make_pair(double value, int key) { return {key, value}; }
