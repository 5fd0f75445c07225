// A rotation takes its amount modulo the width, and PTX's plain shifts do not.
// MATRIX: nvptx opt=O2
// LLVM 14 shifts by the whole amount, which gives 0 past 64.
// XFAIL: llvm14 && (emulate || device)
// BUFFER: x u64[32]
// LAUNCH: rotate<<<1, 32>>>(x, 1 << 40, 128)
// EXPECT: x = 1 << (40 - i)
// CHECK: llvm.fshr.i64

extern "C" __global__ void rotate(unsigned long long *x, unsigned long long bits, unsigned turns) {
  x[threadIdx.x] = __builtin_rotateright64(bits, turns + threadIdx.x);
}
