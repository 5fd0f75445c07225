// bf16 fragments are loaded and multiplied as bf16, not as f16, into an f32 accumulator.
// MATRIX: nvptx arch=sm_80 opt=O2

// CHECK-PTX-LABEL: tile(
// CHECK-PTX-DAG: ld.param{{.*}} [[LEFT=%*]], [tile_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[RIGHT=%*]], [tile_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[SUM=%*]], [tile_param_2];
// CHECK-PTX-DAG: ld.param{{.*}} [[STRIDE=%*]], [tile_param_3];
// CHECK-PTX-DAG: wmma.load.a.sync.aligned.row.m16n16k16.bf16 [[A:\{.*\}]], [[[LEFT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.b.sync.aligned.col.m16n16k16.bf16 [[B:\{.*\}]], [[[RIGHT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.c.sync.aligned.row.m16n16k16.f32 [[C:\{.*\}]], [[[SUM]]], [[STRIDE]];
// CHECK-PTX: wmma.mma.sync.aligned.row.col.m16n16k16.f32.bf16.bf16.f32
// CHECK-PTX-NEXT: [[D:\{.*\}]],
// CHECK-PTX-NEXT: [[A]],
// CHECK-PTX-NEXT: [[B]],
// CHECK-PTX-NEXT: [[C]];
// CHECK-PTX: wmma.store.d.sync.aligned.row.m16n16k16.f32 [[[SUM]]],[[D]], [[STRIDE]];
extern "C" __device__ void tile(const int *a, const int *b, float *c, unsigned stride) {
  int left[4], right[4];
  float sum[8];
  __mma_bf16_m16n16k16_ld_a(left, a, stride, 0);
  __mma_bf16_m16n16k16_ld_b(right, b, stride, 1);
  __hmma_m16n16k16_ld_c_f32(sum, c, stride, 0);
  __mma_bf16_m16n16k16_mma_f32(sum, left, right, sum, 1, 0);
  __hmma_m16n16k16_st_c_f32(c, sum, stride, 0);
}
