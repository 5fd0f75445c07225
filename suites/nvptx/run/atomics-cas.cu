// A compare-and-swap loop makes an atomic multiplication.
// MATRIX: nvptx
// CHECK: cmpxchg
// CHECK-PTX: atom{{.*}}.cas.b32
// BUFFER: product u32[1] = 1
// LAUNCH: multiply<<<4, 10>>>(product, 3)
// EXPECT: product = u32(3486784401 * 3486784401)  // 3 to the 20th, squared

extern "C" __global__ void multiply(unsigned *product, unsigned factor) {
  unsigned seen = 0, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(product, assumed, assumed * factor);
  } while (seen != assumed);
}
