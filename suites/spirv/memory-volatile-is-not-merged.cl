// Every volatile access happens, in order, and carries the Volatile operand.
// MATRIX: spirv opt=O2

// CHECK-SPV-LABEL: %twice = OpFunction
// CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter
// CHECK-SPV: [[FIRST=%*]] = OpLoad %uint [[P]] Volatile|Aligned 4
// CHECK-SPV-NEXT: [[SECOND=%*]] = OpLoad %uint [[P]] Volatile|Aligned 4
// CHECK-SPV-NEXT: OpStore [[P]] [[SECOND]] Volatile|Aligned 4
// CHECK-SPV-NEXT: OpStore [[P]] [[FIRST]] Volatile|Aligned 4
void twice(volatile global int *p) {
  int first = *p, second = *p;
  *p = second;
  *p = first;
}
