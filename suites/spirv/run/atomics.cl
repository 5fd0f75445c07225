// Atomics from several groups, with operands that tell signed from unsigned.
// MATRIX: spirv
// CHECK-SPV: OpAtomicISub
// CHECK-SPV: OpAtomicOr
// CHECK-SPV: OpAtomicXor
// BUFFER: s i32[2] = 0
// BUFFER: u u32[3] = 0
// LAUNCH: combine<<<4, 64>>>(s, u)
// EXPECT: s = [-100, -2 * 256]
// EXPECT: u = [0xffffffff, 0xaaaaaaaa, 256]

kernel void combine(global int *s, global uint *u) {
  int i = get_global_id(0);
  atomic_min(&s[0], i - 100);
  atomic_sub(&s[1], 2);
  atomic_max(&u[0], (uint)(i - 100));
  atomic_or(&u[1], 2u << i % 16 * 2);
  atomic_xor(&u[2], (uint)(i + 1));
}
