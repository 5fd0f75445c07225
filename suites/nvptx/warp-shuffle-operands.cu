// A shuffle takes value, lane, clamp and mask in that order, and each mode keeps its own clamp.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: down(
// CHECK-PTX-DAG: ld.param{{.*}} [[MASK=%*]], [down_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[VALUE=%*]], [down_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[LANES=%*]], [down_param_2];
// CHECK-PTX: shfl.sync.down.b32 [[GOT=%*]], [[VALUE]], [[LANES]], 31, [[MASK]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[GOT]];
extern "C" __device__ int down(unsigned mask, int value, int lanes) { return __shfl_down_sync(mask, value, lanes); }

// CHECK-PTX-LABEL: up_by_halves(
// CHECK-PTX-DAG: ld.param{{.*}} [[VALUE=%*]], [up_by_halves_param_0];
// CHECK-PTX: shfl.sync.up.b32 [[GOT=%*]], [[VALUE]], 2, 4096, -1;
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[GOT]];
extern "C" __device__ float up_by_halves(float value) { return __shfl_up_sync(~0u, value, 2, 16); }
