// Every volatile access happens, in order, and is marked so that ptxas keeps it too.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: twice(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [twice_param_0];
// CHECK-PTX: ld.volatile.{{.}}32 [[FIRST=%*]], [[[P]]];
// CHECK-PTX-NEXT: ld.volatile.{{.}}32 [[SECOND=%*]], [[[P]]];
// CHECK-PTX-NEXT: st.volatile.{{.}}32 [[[P]]], [[SECOND]];
// CHECK-PTX-NEXT: st.volatile.{{.}}32 [[[P]]], [[FIRST]];
extern "C" __device__ void twice(volatile int *p) {
  int first = *p, second = *p;
  *p = second;
  *p = first;
}
