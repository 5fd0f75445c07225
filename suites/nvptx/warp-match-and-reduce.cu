// match and redux take the value before the mask, whichever order their built-ins use.
// MATRIX: nvptx arch=sm_80 opt=O2

// CHECK-PTX-LABEL: peers(
// CHECK-PTX-DAG: ld.param{{.*}} [[MASK=%*]], [peers_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[VALUE=%*]], [peers_param_1];
// CHECK-PTX: match.any.sync.b32 [[LANES=%*]], [[VALUE]], [[MASK]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[LANES]];
extern "C" __device__ unsigned peers(unsigned mask, unsigned value) { return __nvvm_match_any_sync_i32(mask, value); }

// CHECK-PTX-LABEL: smallest(
// CHECK-PTX-DAG: ld.param{{.*}} [[MASK=%*]], [smallest_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[VALUE=%*]], [smallest_param_1];
// CHECK-PTX: redux.sync.min.s32 [[LEAST=%*]], [[VALUE]], [[MASK]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[LEAST]];
extern "C" __device__ int smallest(unsigned mask, int value) { return __nvvm_redux_sync_min(value, mask); }
