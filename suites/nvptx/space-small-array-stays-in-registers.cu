// An array whose indices are known after unrolling costs no local memory.
// MATRIX: nvptx arch=sm_70 opt=O2
// BUDGET: registers <= 32, spills = 0, stack = 0
// CHECK-PTX-NEVER: .local

// CHECK-PTX-LABEL: reverse(
// CHECK-PTX-DAG: ld.global.{{.}}32 [[FIRST=%*]], [[[P=%*]]];
// CHECK-PTX-DAG: ld.global.{{.}}32 [[LAST=%*]], [[[P]]+12];
// CHECK-PTX-DAG: st.global.{{.}}32 [[[P]]], [[LAST]];
// CHECK-PTX-DAG: st.global.{{.}}32 [[[P]]+12], [[FIRST]];
extern "C" __global__ void reverse(int *p) {
  int held[4];
  for (int i = 0; i < 4; ++i) held[i] = p[i];
  for (int i = 0; i < 4; ++i) p[i] = held[3 - i];
}
