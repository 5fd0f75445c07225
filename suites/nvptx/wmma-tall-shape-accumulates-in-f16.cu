// The m32n8k16 shape keeps its name in every step, and an f16 accumulator is not widened.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: tile(
// CHECK-PTX-DAG: ld.param{{.*}} [[LEFT=%*]], [tile_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[RIGHT=%*]], [tile_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[SUM=%*]], [tile_param_2];
// CHECK-PTX-DAG: ld.param{{.*}} [[STRIDE=%*]], [tile_param_3];
// CHECK-PTX-DAG: wmma.load.a.sync.aligned.row.m32n8k16.f16 [[A:\{.*\}]], [[[LEFT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.b.sync.aligned.col.m32n8k16.f16 [[B:\{.*\}]], [[[RIGHT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.c.sync.aligned.row.m32n8k16.f16 [[C:\{.*\}]], [[[SUM]]], [[STRIDE]];
// CHECK-PTX: wmma.mma.sync.aligned.row.col.m32n8k16.f16.f16
// CHECK-PTX-NEXT: [[D:\{.*\}]],
// CHECK-PTX-NEXT: [[A]],
// CHECK-PTX-NEXT: [[B]],
// CHECK-PTX-NEXT: [[C]];
// CHECK-PTX: wmma.store.d.sync.aligned.row.m32n8k16.f16 [[[SUM]]],[[D]], [[STRIDE]];
extern "C" __device__ void tile(const int *a, const int *b, int *c, unsigned stride) {
  int left[8], right[8], sum[4];
  __hmma_m32n8k16_ld_a(left, a, stride, 0);
  __hmma_m32n8k16_ld_b(right, b, stride, 1);
  __hmma_m32n8k16_ld_c_f16(sum, c, stride, 0);
  __hmma_m32n8k16_mma_f16f16(sum, left, right, sum, 1, 0);
  __hmma_m32n8k16_st_c_f16(c, sum, stride, 0);
}
