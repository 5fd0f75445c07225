// Linked with libclc, OpenCL's work-item functions become the special registers of the right dimension.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: call

// CHECK-PTX-LABEL: locate(
// CHECK-PTX-DAG: mov.u32 [[ITEM=%*]], %tid.y;
// CHECK-PTX-DAG: mov.u32 [[GROUP=%*]], %ctaid.z;
// CHECK-PTX-DAG: st.global.{{.}}32 [[[OUT=%*]]], [[ITEM]];
// CHECK-PTX-DAG: st.global.{{.}}32 [[[OUT]]+8], [[GROUP]];
void locate(global uint *out) {
  out[0] = get_local_id(1);
  out[2] = get_group_id(2);
}
