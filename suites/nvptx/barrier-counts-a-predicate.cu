// A counting barrier reduces the caller's predicate over the block and returns the count.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: count(
// CHECK-PTX-DAG: ld.param{{.*}} [[VOTE=%*]], [count_param_0];
// CHECK-PTX: setp.ne.{{.}}32 [[PREDICATE=%*]], [[VOTE]], 0;
// CHECK-PTX: bar.red.popc.u32 [[COUNT=%*]], 0, [[PREDICATE]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[COUNT]];
extern "C" __device__ int count(int vote) { return __nvvm_bar0_popc(vote); }
