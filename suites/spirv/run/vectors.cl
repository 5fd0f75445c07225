// Vector loads, a swizzle, and a vector and a padded struct passed by value.
// MATRIX: spirv
// CHECK: <4 x float>
// CHECK-SPV: OpTypeVector {{.*}} 4
// CHECK-SPV: OpVectorShuffle
// BUFFER: x f32[64] = i
// LAUNCH: swizzle<<<1, 16>>>(x, {f32(1), f32(2), f32(3), f32(4)}, {i8(-1), f32(0.5)})
// EXPECT: x = (i ^ 3) * (i % 4 + 1) - 0.5

typedef struct {
  char unused;
  float size;
} Offset;

kernel void swizzle(global float4 *x, float4 scale, Offset offset) {
  int i = get_global_id(0);
  x[i] = x[i].wzyx * scale - offset.size;
}
