// Another block's shared memory is read only after the cluster has arrived and waited.
// MATRIX: nvptx arch=sm_90 opt=O2
// REQUIRES: llvm17+

// CHECK-PTX-LABEL: from_neighbour(
// CHECK-PTX-DAG: ld.param{{.*}} [[MINE=%*]], [from_neighbour_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[RANK=%*]], [from_neighbour_param_1];
// CHECK-PTX-DAG: barrier.cluster.arrive;
// CHECK-PTX-DAG: mapa.u64 [[THEIRS=%*]], [[MINE]], [[RANK]];
// CHECK-PTX-DAG: barrier.cluster.wait;
// CHECK-PTX: ld.{{.}}32 [[VALUE=%*]], [[[THEIRS]]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[VALUE]];
extern "C" __device__ int from_neighbour(int *mine, int rank) {
  __nvvm_barrier_cluster_arrive();
  __nvvm_barrier_cluster_wait();
  return *static_cast<int *>(__nvvm_mapa(mine, rank));
}
