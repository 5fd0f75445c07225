// One warp computes A * B + C on the tensor cores. Small integers keep every product and sum exact.
// MATRIX: nvptx
// CHECK: @llvm.nvvm.wmma.m16n16k16.mma.row.col.f32.f32
// CHECK-PTX: wmma.load.a.sync.aligned.row.m16n16k16
// CHECK-PTX: wmma.load.b.sync.aligned.col.m16n16k16
// CHECK-PTX: wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32
// CHECK-PTX: wmma.store.d.sync.aligned.row.m16n16k16
// BUFFER: a f16[256] = i % 7 - 3
// BUFFER: b f16[256] = i % 11 - 4
// BUFFER: c f32[256] = i
// BUFFER: d f32[256]
// LAUNCH: product<<<1, 32>>>(a, b, c, d)
// EXPECT: d = c[i] + sum(k in 0..16, a[i / 16 * 16 + k] * b[i % 16 * 16 + k])

enum { ROW = 0, COLUMN = 1, ROW_BY_COLUMN = 1, STRIDE = 16 };

extern "C" __global__ void product(const int *a, const int *b, const float *c, float *d) {
  int left[8], right[8];
  float sums[8];
  __hmma_m16n16k16_ld_a(left, a, STRIDE, ROW);
  __hmma_m16n16k16_ld_b(right, b, STRIDE, COLUMN);
  __hmma_m16n16k16_ld_c_f32(sums, c, STRIDE, ROW);
  __hmma_m16n16k16_mma_f32f32(sums, left, right, sums, ROW_BY_COLUMN, 0);
  __hmma_m16n16k16_st_c_f32(d, sums, STRIDE, ROW);
}
