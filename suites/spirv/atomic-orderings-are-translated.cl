// Acquire and release become bits 2 and 4 of the semantics, with or without bits for the storage class.
// MATRIX: spirv opt=O2
// LLVM's own backend copies the load's OpenCL scope number, which narrows a device to a work-group,
// and makes the store sequentially consistent.
// XFAIL: spirv-registered-target && !llvm23+
// FLAGS: -cl-std=CL2.0

// CHECK-SPV-LABEL: %relay = OpFunction
// CHECK-SPV-NEXT: [[FROM=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[TO=%*]] = OpFunctionParameter
// CHECK-SPV: [[VALUE=%*]] = OpAtomicLoad %uint [[FROM]] %uint_1 %uint_{{(2|514|770)$}}
// CHECK-SPV: OpAtomicStore [[TO]] %uint_1 %uint_{{4|516|772}} [[VALUE]]
void relay(atomic_int *from, atomic_int *to) {
  int value = atomic_load_explicit(from, memory_order_acquire, memory_scope_device);
  atomic_store_explicit(to, value, memory_order_release, memory_scope_device);
}
