// Linked with libclc, an OpenCL barrier and an atomic on local memory are the native instructions.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: call

// CHECK-PTX-LABEL: tally(
// CHECK-PTX-DAG: ld.param{{.*}} [[COUNTER=%*]], [tally_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[AMOUNT=%*]], [tally_param_1];
// CHECK-PTX-DAG: {{bar|barrier}}.sync 0;
// CHECK-PTX: atom{{.*}}.shared.add.u32 [[OLD=%*]], [[[COUNTER]]], [[AMOUNT]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[OLD]];
int tally(local int *counter, int amount) {
  barrier(CLK_LOCAL_MEM_FENCE);
  return atomic_add(counter, amount);
}
