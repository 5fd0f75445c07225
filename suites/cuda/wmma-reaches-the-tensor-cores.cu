// A product of nvcuda::wmma fragments runs on the tensor cores, with each matrix in the layout that it asked for.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// CHECK-PTX-DAG: wmma.load.a.sync.aligned.row.m16n16k16
// CHECK-PTX-DAG: wmma.load.b.sync.aligned.col.m16n16k16
// CHECK-PTX: wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32
// CHECK-PTX: wmma.store.d.sync.aligned.row.m16n16k16
// CHECK-SASS-COUNT-2: HMMA.16816.F32 R
// CHECK-SASS-NEVER: FFMA
// BUFFER: a f16[256] = i % 7 - 3
// BUFFER: b f16[256] = i % 5 - 2
// BUFFER: c f32[256]
// LAUNCH: multiply<<<1, 32>>>(a, b, c)
// EXPECT: c = 0.5 + sum(k in 0..16, a[i / 16 * 16 + k] * b[i % 16 * 16 + k])

#include <mma.h>
using namespace nvcuda::wmma;

extern "C" __global__ void multiply(const half *a, const half *b, float *c) {
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> total;
  fill_fragment(total, 0.5f);
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, b, 16);
  mma_sync(total, left, right, total);
  store_matrix_sync(c, total, 16, mem_row_major);
}
