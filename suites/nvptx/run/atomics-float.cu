// Floating-point atomics, on values whose sums are exact in any order.
// MATRIX: nvptx
// CHECK: atomicrmw fadd {{.*}}float
// CHECK: atomicrmw fadd {{.*}}double
// CHECK-PTX: atom{{.*}}.{{add.f64|cas.b64}}
// BUFFER: single f32[1] = 0.5
// BUFFER: wide f64[1] = 1 << 40
// LAUNCH: accumulate<<<8, 128>>>(single, wide)
// EXPECT: single = 0.5 + sum(k in 0..1024, k * 0.25)
// EXPECT: wide = (1 << 40) + 1024 / 1024.0

extern "C" __global__ void accumulate(float *single, double *wide) {
  atomicAdd(single, (blockIdx.x * blockDim.x + threadIdx.x) * 0.25f);
  atomicAdd(wide, 1.0 / 1024);
}
