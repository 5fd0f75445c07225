// The atomic minimum and maximum tell signed from unsigned. LLVM 22's backend leaves both as calls to undefined
// functions, which PoCL happens to supply.
// MATRIX: spirv
// CHECK: @_Z10atomic_min
// XFAIL: inspect && llvm22
// CHECK-SPV-LLVM14: OpAtomicSMin
// CHECK-SPV-LLVM14: OpAtomicUMax
// BUFFER: least i32[1] = 0
// BUFFER: greatest u32[1] = 0
// LAUNCH: extremes<<<4, 64>>>(least, greatest)
// EXPECT: least = -100
// EXPECT: greatest = 0xffffffff

kernel void extremes(global int *least, global uint *greatest) {
  int value = (int)get_global_id(0) - 100;
  atomic_min(least, value);
  atomic_max(greatest, (uint)value);
}
