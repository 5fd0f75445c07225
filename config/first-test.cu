// A multiply and an add become one fused instruction, and the kernel computes the right values.
// MATRIX: nvptx arch=sm_70,sm_90 opt=O2
// EXPORTS: saxpy

// CHECK-LABEL: define {{.*}} @saxpy(
// CHECK: [[PRODUCT=%*]] = fmul contract float
// CHECK: fadd contract float {{.*}}[[PRODUCT]]

// CHECK-PTX: fma.rn.f32 [[SUM=%*]],
// CHECK-PTX: st.global.{{[fb]}}32 {{.*}}, [[SUM]];
// CHECK-PTX-NEVER: ld.local

// BUFFER: x f32[256] = i
// BUFFER: y f32[256] = 1
// LAUNCH: saxpy<<<2, 128>>>(3, x, y)
// EXPECT: y = 3 * i + 1

extern "C" __global__ void saxpy(float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = a * x[i] + y[i];
}
