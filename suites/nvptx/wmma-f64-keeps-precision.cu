// Double fragments stay f64 from load to store.
// MATRIX: nvptx arch=sm_80 opt=O2

// CHECK-PTX-LABEL: tile(
// CHECK-PTX-DAG: ld.param{{.*}} [[LEFT=%*]], [tile_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[RIGHT=%*]], [tile_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[SUM=%*]], [tile_param_2];
// CHECK-PTX-DAG: ld.param{{.*}} [[STRIDE=%*]], [tile_param_3];
// CHECK-PTX-DAG: wmma.load.a.sync.aligned.row.m8n8k4.f64 [[A:\{.*\}]], [[[LEFT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.b.sync.aligned.col.m8n8k4.f64 [[B:\{.*\}]], [[[RIGHT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.c.sync.aligned.row.m8n8k4.f64 [[C:\{.*\}]], [[[SUM]]], [[STRIDE]];
// CHECK-PTX: wmma.mma.sync.aligned.row.col.m8n8k4.f64.f64.f64.f64
// CHECK-PTX-NEXT: [[D:\{.*\}]],
// CHECK-PTX-NEXT: [[A]],
// CHECK-PTX-NEXT: [[B]],
// CHECK-PTX-NEXT: [[C]];
// CHECK-PTX: wmma.store.d.sync.aligned.row.m8n8k4.f64 [[[SUM]]],[[D]], [[STRIDE]];
extern "C" __device__ void tile(const double *a, const double *b, double *c, unsigned stride) {
  double left[1], right[1], sum[2];
  __dmma_m8n8k4_ld_a(left, a, stride, 0);
  __dmma_m8n8k4_ld_b(right, b, stride, 1);
  __dmma_m8n8k4_ld_c(sum, c, stride, 0);
  __dmma_m8n8k4_mma_f64(sum, left, right, sum, 1, 0);
  __dmma_m8n8k4_st_c_f64(c, sum, stride, 0);
}
