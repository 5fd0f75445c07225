// Compare-and-swap takes the expected value before the new one, and returns what was there.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: swap_if(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [swap_if_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[EXPECTED=%*]], [swap_if_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[DESIRED=%*]], [swap_if_param_2];
// CHECK-PTX: atom{{.*}}.cas.b32 [[OLD=%*]], [[[P]]], [[EXPECTED]], [[DESIRED]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[OLD]];
extern "C" __device__ int swap_if(int *p, int expected, int desired) { return atomicCAS(p, expected, desired); }
