// OpAtomicCompareExchange takes the new value before the expected one, the reverse of OpenCL C.
// MATRIX: spirv opt=O2

// CHECK-SPV-LABEL: %swap_if = OpFunction
// CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[EXPECTED=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[DESIRED=%*]] = OpFunctionParameter
// CHECK-SPV: [[OLD=%*]] = OpAtomicCompareExchange %uint [[P]] [[%*]] [[%*]] [[%*]] [[DESIRED]] [[EXPECTED]]
// CHECK-SPV: OpReturnValue [[OLD]]
int swap_if(global int *p, int expected, int desired) { return atomic_cmpxchg(p, expected, desired); }
