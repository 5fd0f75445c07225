// The fragments that wmma loads reach the multiply as A, B and C, and its result is what gets stored.
// The value names differ between the pass managers; the data flow does not.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-LABEL: define {{.*}} @tile(
// CHECK: [[A=%*]] = {{.*}}call {{.*}} @llvm.nvvm.wmma.m16n16k16.load.a.row.stride.f16.{{.*}}, i32 16)
// CHECK: [[A0=%*]] = extractvalue {{.*}} [[A]], 0
// CHECK: [[B=%*]] = {{.*}}call {{.*}} @llvm.nvvm.wmma.m16n16k16.load.b.col.stride.f16.{{.*}}, i32 32)
// CHECK: [[B0=%*]] = extractvalue {{.*}} [[B]], 0
// CHECK: [[D=%*]] = {{.*}}call {{.*}} @llvm.nvvm.wmma.m16n16k16.mma.row.col.f32.f32(
// CHECK-SAME: {{^}}<2 x half> [[A0]], {{([^,]+, ){7}<}}2 x half> [[B0]],
// CHECK: [[D0=%*]] = extractvalue {{.*}} [[D]], 0
// CHECK: call void @llvm.nvvm.wmma.m16n16k16.store.d.row.stride.f32.{{.*}} [[%add.ptr*]], float [[D0]], {{.*}}, i32 64)

// CHECK-PTX-LABEL: tile(
// CHECK-PTX: wmma.load.a.sync.aligned.row.m16n16k16{{(.global)?}}.f16 [[A:\{.*\}]], [[[%rd*]]], [[%*]];
// CHECK-PTX: wmma.load.b.sync.aligned.col.m16n16k16{{(.global)?}}.f16 [[B:\{.*\}]], [[[%rd*]]], [[%*]];
// CHECK-PTX: wmma.load.c.sync.aligned.row.m16n16k16{{(.global)?}}.f32 [[C:\{.*\}]], [[[%rd*]]], [[%*]];
// CHECK-PTX: wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32
// CHECK-PTX-NEXT: [[D:\{.*\}]],
// CHECK-PTX-NEXT: [[A]],
// CHECK-PTX-NEXT: [[B]],
// CHECK-PTX-NEXT: [[C]];
// CHECK-PTX: wmma.store.d.sync.aligned.row.m16n16k16{{(.global)?}}.f32 [{{.*}}],[[D]],
extern "C" __global__ void tile(const int *a, const int *b, float *c) {
  int left[8], right[8];
  float sum[8];
  __hmma_m16n16k16_ld_a(left, a, 16, 0);
  __hmma_m16n16k16_ld_b(right, b, 32, 1);
  __hmma_m16n16k16_ld_c_f32(sum, c, 64, 0);
  __hmma_m16n16k16_mma_f32f32(sum, left, right, sum, 1, 0);
  __hmma_m16n16k16_st_c_f32(c + 1024 * blockIdx.x, sum, 64, 0);
}
