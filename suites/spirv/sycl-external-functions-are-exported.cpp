// A function marked sycl_external is exported with generic pointers. An unmarked one stays on the host.
// MATRIX: spirv opt=O2
// REQUIRES: llvm22+
// EXPORTS: _Z5fetchPi
// CHECK-SPV-NEVER: host_only

int host_only(int x) { return x + 1; }

// CHECK-SPV: OpDecorate [[FETCH=%*]] LinkageAttributes "_Z5fetchPi" Export
// CHECK-SPV: [[FETCH]] = OpFunction %uint
// CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter %_ptr_Generic_uint
// CHECK-SPV: [[VALUE=%*]] = OpLoad %uint [[P]]
// CHECK-SPV: OpReturnValue [[VALUE]]
[[clang::sycl_external]] int fetch(int *p) { return *p; }
