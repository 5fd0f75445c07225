// Unsigned 4-bit fragments multiply into s32, and do not saturate unless asked to.
// MATRIX: nvptx arch=sm_75 opt=O2

// CHECK-PTX-LABEL: tile(
// CHECK-PTX-DAG: ld.param{{.*}} [[LEFT=%*]], [tile_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[RIGHT=%*]], [tile_param_1];
// CHECK-PTX-DAG: ld.param{{.*}} [[SUM=%*]], [tile_param_2];
// CHECK-PTX-DAG: ld.param{{.*}} [[STRIDE=%*]], [tile_param_3];
// CHECK-PTX-DAG: wmma.load.a.sync.aligned.row.m8n8k32.u4 [[A:\{.*\}]], [[[LEFT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.b.sync.aligned.col.m8n8k32.u4 [[B:\{.*\}]], [[[RIGHT]]], [[STRIDE]];
// CHECK-PTX-DAG: wmma.load.c.sync.aligned.row.m8n8k32.s32 [[C:\{.*\}]], [[[SUM]]], [[STRIDE]];
// CHECK-PTX: wmma.mma.sync.aligned.row.col.m8n8k32.s32.u4.u4.s32{{$}}
// CHECK-PTX-NEXT: [[D:\{.*\}]],
// CHECK-PTX-NEXT: [[A]],
// CHECK-PTX-NEXT: [[B]],
// CHECK-PTX-NEXT: [[C]];
// CHECK-PTX: wmma.store.d.sync.aligned.row.m8n8k32.s32 [[[SUM]]],[[D]], [[STRIDE]];
extern "C" __device__ void tile(const int *a, const int *b, int *c, unsigned stride) {
  int left[1], right[1], sum[2];
  __imma_m8n8k32_ld_a_u4(left, a, stride, 0);
  __imma_m8n8k32_ld_b_u4(right, b, stride, 1);
  __imma_m8n8k32_ld_c(sum, c, stride, 0);
  __imma_m8n8k32_mma_u4(sum, left, right, sum, 1, 0);
  __imma_m8n8k32_st_c_i32(c, sum, stride, 0);
}
