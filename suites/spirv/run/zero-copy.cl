// The kernel reads, writes and counts in host memory.
// MATRIX: spirv
// CHECK-SPV: OpEntryPoint Kernel {{.*}} "scale_add"
// CHECK-SPV: OpAtomicIAdd
// BUFFER: x f32[1000] mapped = i
// BUFFER: y f32[1000] mapped = 1
// BUFFER: count i32[1] mapped = 0
// LAUNCH: scale_add<<<8, 128>>>(2.5, x, y, count, 1000)
// EXPECT: y = 2.5 * i + 1 within 1 ulp
// EXPECT: count = 1000

kernel void scale_add(float a, global const float *x, global float *y, global int *count, int n) {
  int i = get_global_id(0);
  if (i < n) {
    y[i] += a * x[i];
    atomic_add(count, 1);
  }
}
