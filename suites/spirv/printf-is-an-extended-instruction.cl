// printf is OpenCL.std's instruction with its arguments in order, and no call to an import.
// MATRIX: spirv opt=O2
// LLVM's own backend passes the format as a pointer to an array, which spirv-val 2023.1 refuses.
// UNSUPPORTED: validate && spirv-registered-target
// CHECK-SPV-NEVER: "printf" Import

// CHECK-SPV: [[STD=%*]] = OpExtInstImport "OpenCL.std"
// CHECK-SPV-LABEL: %report = OpFunction
// CHECK-SPV-NEXT: [[COUNT=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[TOTAL=%*]] = OpFunctionParameter
// CHECK-SPV: OpExtInst %uint [[STD]] printf [[%*]] [[TOTAL]] [[COUNT]]
kernel void report(int count, long total) { printf("%ld in %d\n", total, count); }
