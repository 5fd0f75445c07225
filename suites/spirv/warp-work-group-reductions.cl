// A work-group reduction has scope 2, and an opcode for its operand's type.
// MATRIX: spirv opt=O2
// FLAGS: -cl-std=CL2.0

// CHECK-SPV-LABEL: %total = OpFunction
// CHECK-SPV-NEXT: [[VALUE=%*]] = OpFunctionParameter
// CHECK-SPV: [[RESULT=%*]] = OpGroupFAdd %float %uint_2 Reduce [[VALUE]]
// CHECK-SPV: OpReturnValue [[RESULT]]
float total(float value) { return work_group_reduce_add(value); }

// CHECK-SPV-LABEL: %largest = OpFunction
// CHECK-SPV-NEXT: [[VALUE=%*]] = OpFunctionParameter
// CHECK-SPV: [[RESULT=%*]] = OpGroupSMax %uint %uint_2 Reduce [[VALUE]]
// CHECK-SPV: OpReturnValue [[RESULT]]
int largest(int value) { return work_group_reduce_max(value); }
