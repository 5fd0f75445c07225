// Each __threadfence variant has its own scope, and stays between the stores that it separates.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: publish(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [publish_param_0];
// CHECK-PTX: st.{{.}}32 [[[P]]],
// CHECK-PTX-NEXT: membar.cta;
// CHECK-PTX: st.{{.}}32 [[[P]]+4],
// CHECK-PTX-NEXT: membar.gl;
// CHECK-PTX: st.{{.}}32 [[[P]]+8],
// CHECK-PTX-NEXT: membar.sys;
extern "C" __device__ void publish(int *p) {
  p[0] = 1;
  __threadfence_block();
  p[1] = 2;
  __threadfence();
  p[2] = 3;
  __threadfence_system();
}
