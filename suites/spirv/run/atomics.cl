// Atomics from several groups lose no update.
// MATRIX: spirv
// CHECK-SPV: OpAtomicISub
// CHECK-SPV: OpAtomicOr
// CHECK-SPV: OpAtomicXor
// BUFFER: s i32[1] = 0
// BUFFER: u u32[2] = 0
// LAUNCH: combine<<<4, 64>>>(s, u)
// EXPECT: s = -2 * 256
// EXPECT: u = [0xaaaaaaaa, 256]

kernel void combine(global int *s, global uint *u) {
  uint i = get_global_id(0);
  atomic_sub(s, 2);
  atomic_or(&u[0], 2u << i % 16 * 2);
  atomic_xor(&u[1], i + 1);
}
