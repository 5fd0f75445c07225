// An extern __shared__ array is left for the launch to size, and takes no static shared memory.
// MATRIX: nvptx arch=sm_70 opt=O2
// BUDGET: shared = 0

// CHECK-PTX: .extern .shared .align 16 .b8 pool[];
extern __shared__ __align__(16) float pool[];

// CHECK-PTX-LABEL: fill(
// CHECK-PTX-DAG: ld.param{{.*}} [[VALUE=%*]], [fill_param_0];
// CHECK-PTX: st.shared.{{.}}32 [pool+28], [[VALUE]];
extern "C" __global__ void fill(float value) { pool[7] = value; }
