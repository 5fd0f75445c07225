// Sub-group operations have scope 3, and keep their kind of reduction and their lane.
// MATRIX: spirv opt=O2
// FLAGS: -cl-std=CL2.0

// CHECK-SPV: OpCapability Groups
// CHECK-SPV-LABEL: %combine = OpFunction
// CHECK-SPV-NEXT: [[VALUE=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[LANE=%*]] = OpFunctionParameter
// CHECK-SPV: [[PREFIX=%*]] = OpGroupIAdd %uint %uint_3 ExclusiveScan [[VALUE]]
// CHECK-SPV: [[SHARED=%*]] = OpGroupBroadcast %uint %uint_3 [[PREFIX]] [[LANE]]
// CHECK-SPV: OpReturnValue [[SHARED]]
int combine(int value, uint lane) { return sub_group_broadcast(sub_group_scan_exclusive_add(value), lane); }
