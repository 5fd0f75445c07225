// A ballot votes on the caller's comparison, among the lanes of the caller's mask.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: below(
// CHECK-PTX-DAG: ld.param{{.*}} [[MASK=%*]], [below_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [below_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[B=%*]], [below_param_2];
// CHECK-PTX: setp.lt.s32 [[VOTE=%*]], [[A]], [[B]];
// CHECK-PTX: vote.sync.ballot.b32 [[LANES=%*]], [[VOTE]], [[MASK]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[LANES]];
extern "C" __device__ unsigned below(unsigned mask, int a, int b) { return __ballot_sync(mask, a < b); }
