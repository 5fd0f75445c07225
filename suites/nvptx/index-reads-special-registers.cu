// The usual global index is one multiply-add of the three special registers of its own dimension.
// MATRIX: nvptx arch=sm_70 opt=O2
// NAMES: any

// CHECK-PTX-LABEL: row(
// CHECK-PTX-DAG: mov.u32 %r1, %ctaid.y;
// CHECK-PTX-DAG: mov.u32 %r2, %ntid.y;
// CHECK-PTX-DAG: mov.u32 %r3, %tid.y;
// CHECK-PTX: mad.lo.s32 %r4, %r1, %r2, %r3;
// CHECK-PTX: st.global.{{.}}32 [%rd1], %r4;
extern "C" __global__ void row(unsigned *out) { *out = blockIdx.y * blockDim.y + threadIdx.y; }
