// The maths library stays near the true values, and gives infinities, NaNs and negative zero where IEEE 754 does.
// MATRIX: spirv
// CHECK-SPV: OpExtInstImport "OpenCL.std"
// CHECK-SPV: OpExtInst {{.*}} exp
// CHECK-SPV: OpExtInst {{.*}} sqrt
// BUFFER: x f32[8] = [1, 0, -0.0, 3, inf, nan, -2.5, -inf]
// BUFFER: powers f32[8]
// BUFFER: roots f64[8]
// LAUNCH: evaluate<<<1, 8>>>(x, powers, roots)
// EXPECT: powers = exp(x[i]) within 3 ulp
// EXPECT: roots = sqrt(x[i])

kernel void evaluate(global const float *x, global float *powers, global double *roots) {
  int i = get_global_id(0);
  powers[i] = exp(x[i]);
  roots[i] = sqrt((double)x[i]);
}
