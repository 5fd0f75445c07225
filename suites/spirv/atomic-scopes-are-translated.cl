// OpenCL and SPIR-V number scopes differently: a work-group is 2 here, and a device 1.
// MATRIX: spirv opt=O2
// FLAGS: -cl-std=CL2.0

// CHECK-SPV-LABEL: %in_group = OpFunction
// CHECK-SPV-NEXT: [[%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[V=%*]] = OpFunctionParameter
// CHECK-SPV: OpAtomicIAdd %uint [[%*]] %uint_2 [[%*]] [[V]]
int in_group(atomic_int *p, int v) {
  return atomic_fetch_add_explicit(p, v, memory_order_relaxed, memory_scope_work_group);
}

// CHECK-SPV-LABEL: %in_device = OpFunction
// CHECK-SPV-NEXT: [[%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[V=%*]] = OpFunctionParameter
// CHECK-SPV: OpAtomicIAdd %uint [[%*]] %uint_1 [[%*]] [[V]]
int in_device(atomic_int *p, int v) {
  return atomic_fetch_add_explicit(p, v, memory_order_relaxed, memory_scope_device);
}
