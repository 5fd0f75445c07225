// The hardware's approximations stay near the true values.
// MATRIX: nvptx
// CHECK-PTX: sin.approx.f32
// CHECK-PTX: ex2.approx.f32
// BUFFER: x f32[256] = (i - 128) / 64.0
// BUFFER: sines f32[256]
// BUFFER: powers f32[256]
// LAUNCH: approximate<<<1, 256>>>(x, sines, powers)
// EXPECT: sines = sin(x[i]) within 1e-6 abs
// EXPECT: powers = exp2(x[i]) within 1e-6 rel

extern "C" __global__ void approximate(const float *x, float *sines, float *powers) {
  sines[threadIdx.x] = __nvvm_sin_approx_f(x[threadIdx.x]);
  powers[threadIdx.x] = __nvvm_ex2_approx_f(x[threadIdx.x]);
}
