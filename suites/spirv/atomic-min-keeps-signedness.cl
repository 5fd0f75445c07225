// SPIR-V integers have no sign, so the atomic's opcode must carry it.
// MATRIX: spirv opt=O2
// LLVM's own backend does not know atomic_min, and leaves it as a call to an import.
// XFAIL: spirv-registered-target && !llvm23+
// XFAIL: inspect && spirv-registered-target && !llvm23+

// CHECK-SPV-LABEL: %signed_min = OpFunction
// CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[V=%*]] = OpFunctionParameter
// CHECK-SPV: [[OLD=%*]] = OpAtomicSMin %uint [[P]] [[%*]] [[%*]] [[V]]
// CHECK-SPV: OpReturnValue [[OLD]]
int signed_min(global int *p, int v) { return atomic_min(p, v); }

// CHECK-SPV-LABEL: %unsigned_min = OpFunction
// CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[V=%*]] = OpFunctionParameter
// CHECK-SPV: [[OLD=%*]] = OpAtomicUMin %uint [[P]] [[%*]] [[%*]] [[V]]
// CHECK-SPV: OpReturnValue [[OLD]]
uint unsigned_min(global uint *p, uint v) { return atomic_min(p, v); }
