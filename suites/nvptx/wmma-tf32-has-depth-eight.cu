// tf32 fragments use the m16n16k8 shape from load to store.
// MATRIX: nvptx arch=sm_80 opt=O2

// CHECK-PTX-LABEL: tile(
// CHECK-PTX-DAG: ld.param{{.*}} [[LEFT=%*]], [tile_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[RIGHT=%*]], [tile_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[SUM=%*]], [tile_param_2];
// CHECK-PTX-DAG: ld.param{{.*}} [[STRIDE=%*]], [tile_param_3];
// CHECK-PTX-DAG: wmma.load.a.sync.aligned.row.m16n16k8.tf32 [[A:\{.*\}]], [[[LEFT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.b.sync.aligned.col.m16n16k8.tf32 [[B:\{.*\}]], [[[RIGHT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.c.sync.aligned.row.m16n16k8.f32 [[C:\{.*\}]], [[[SUM]]], [[STRIDE]];
// CHECK-PTX: wmma.mma.sync.aligned.row.col.m16n16k8.f32.tf32.tf32.f32
// CHECK-PTX-NEXT: [[D:\{.*\}]],
// CHECK-PTX-NEXT: [[A]],
// CHECK-PTX-NEXT: [[B]],
// CHECK-PTX-NEXT: [[C]];
// CHECK-PTX: wmma.store.d.sync.aligned.row.m16n16k8.f32 [[[SUM]]],[[D]], [[STRIDE]];
extern "C" __device__ void tile(const int *a, const int *b, float *c, unsigned stride) {
  int left[4], right[4];
  float sum[8];
  __mma_tf32_m16n16k8_ld_a(left, a, stride, 0);
  __mma_tf32_m16n16k8_ld_b(right, b, stride, 1);
  __mma_tf32_m16n16k8_ld_c(sum, c, stride, 0);
  __mma_tf32_m16n16k8_mma_f32(sum, left, right, sum, 1, 0);
  __mma_m16n16k8_st_c_f32(c, sum, stride, 0);
}
