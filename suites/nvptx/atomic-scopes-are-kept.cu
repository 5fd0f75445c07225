// Block-scoped and system-scoped atomics carry their scope.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: in_block(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [in_block_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[V=%*]], [in_block_param_1];
// CHECK-PTX: atom.cta.add.{{[su]}}32 [[OLD=%*]], [[[P]]], [[V]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[OLD]];
extern "C" __device__ int in_block(int *p, int v) { return __nvvm_atom_cta_add_gen_i(p, v); }

// CHECK-PTX-LABEL: in_system(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [in_system_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[V=%*]], [in_system_param_1];
// CHECK-PTX: atom.sys.exch.b32 [[OLD=%*]], [[[P]]], [[V]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[OLD]];
extern "C" __device__ int in_system(int *p, int v) { return __nvvm_atom_sys_xchg_gen_i(p, v); }
