// Integer atomics are single instructions with the right signedness and width, never compare-and-swap loops.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: .cas.

// CHECK-PTX-LABEL: signed_min(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [signed_min_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[V=%*]], [signed_min_param_1];
// CHECK-PTX: atom{{.*}}.min.s32 [[OLD=%*]], [[[P]]], [[V]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[OLD]];
extern "C" __device__ int signed_min(int *p, int v) { return atomicMin(p, v); }

// CHECK-PTX-LABEL: unsigned_max(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [unsigned_max_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[V=%*]], [unsigned_max_param_1];
// CHECK-PTX: atom{{.*}}.max.u32 [[OLD=%*]], [[[P]]], [[V]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[OLD]];
extern "C" __device__ unsigned unsigned_max(unsigned *p, unsigned v) { return atomicMax(p, v); }

// CHECK-PTX-LABEL: wide_add(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [wide_add_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[V=%*]], [wide_add_param_1];
// CHECK-PTX: atom{{.*}}.add.u64 [[OLD=%*]], [[[P]]], [[V]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[OLD]];
extern "C" __device__ long long wide_add(long long *p, long long v) { return atomicAdd(p, v); }
