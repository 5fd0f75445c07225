// Division and square roots are correctly rounded, and infinities, NaNs and negative zero come out as IEEE 754 says.
// MATRIX: nvptx
// CHECK-PTX: div.rn.f32
// CHECK-PTX: sqrt.rn.f64
// BUFFER: x f32[8] = [1, 0, -0.0, 3, inf, nan, 1e-40, -inf]
// BUFFER: quotients f32[8]
// BUFFER: roots f64[8]
// LAUNCH: divide<<<1, 8>>>(x, quotients, roots, 0.1)
// EXPECT: quotients = f32(f32(0.1) / x[i])
// EXPECT: roots = sqrt(x[i])

extern "C" __global__ void divide(const float *x, float *quotients, double *roots, float dividend) {
  quotients[threadIdx.x] = dividend / x[threadIdx.x];
  roots[threadIdx.x] = __builtin_sqrt(x[threadIdx.x]);
}
