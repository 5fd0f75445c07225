// A device function may be handed a pointer into any space, so it must not guess one.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: {{\.(global|shared|local|const)\.}}

// CHECK-PTX-LABEL: fetch(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [fetch_param_0];
// CHECK-PTX: ld.{{.}}32 [[VALUE=%*]], [[[P]]+8];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[VALUE]];
extern "C" __device__ int fetch(const int *p) { return p[2]; }
