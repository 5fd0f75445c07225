// Storing a float as a half keeps the rounding mode in the built-in's name.
// MATRIX: spirv opt=O2

// CHECK-SPV-LABEL: %narrow = OpFunction
// CHECK-SPV-NEXT: [[VALUE=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[AT=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter
// CHECK-SPV: OpExtInst %void [[%*]] vstore_half_r [[VALUE]] [[AT]] [[P]] RTZ
void narrow(float value, size_t at, global half *p) { vstore_half_rtz(value, at, p); }
