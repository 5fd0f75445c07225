// A pointer enters the generic space by a cast, which needs its capability.
// MATRIX: spirv opt=O2
// FLAGS: -cl-std=CL2.0

// CHECK-SPV: OpCapability GenericPointer
// CHECK-SPV-LABEL: %widen = OpFunction
// CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter
// CHECK-SPV: [[GENERIC=%*]] = OpPtrCastToGeneric %_ptr_Generic_{{uint|uchar}} [[P]]
int *widen(local int *p) { return p; }
