// get_global_id reads its own dimension of the built-in variable, which the entry point lists.
// MATRIX: spirv opt=O2

// CHECK-SPV: OpEntryPoint Kernel [[%*]] "row" [[ID=%*]]
// CHECK-SPV: OpDecorate [[ID]] BuiltIn GlobalInvocationId
// CHECK-SPV-LABEL: %row = OpFunction
// CHECK-SPV-NEXT: [[OUT=%*]] = OpFunctionParameter
// CHECK-SPV: [[ALL=%*]] = OpLoad %v3ulong [[ID]]
// CHECK-SPV: [[Y=%*]] = OpCompositeExtract %ulong [[ALL]] 1{{$}}
// CHECK-SPV: OpStore [[OUT]] [[Y]]
kernel void row(global ulong *out) { *out = get_global_id(1); }
