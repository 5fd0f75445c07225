// OpenCL's built-ins are left to the consumer as extended instructions, chosen by their operands' type.
// MATRIX: spirv opt=O2
// CHECK-SPV-NEVER: OpFunctionCall

// CHECK-SPV-LABEL: %signed_clamp = OpFunction
// CHECK-SPV-NEXT: [[X=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[LOW=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[HIGH=%*]] = OpFunctionParameter
// CHECK-SPV: [[RESULT=%*]] = OpExtInst %uint [[%*]] s_clamp [[X]] [[LOW]] [[HIGH]]
// CHECK-SPV: OpReturnValue [[RESULT]]
int signed_clamp(int x, int low, int high) { return clamp(x, low, high); }

// CHECK-SPV-LABEL: %unsigned_clamp = OpFunction
// CHECK-SPV-NEXT: [[X=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[LOW=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[HIGH=%*]] = OpFunctionParameter
// CHECK-SPV: [[RESULT=%*]] = OpExtInst %uint [[%*]] u_clamp [[X]] [[LOW]] [[HIGH]]
// CHECK-SPV: OpReturnValue [[RESULT]]
uint unsigned_clamp(uint x, uint low, uint high) { return clamp(x, low, high); }

// CHECK-SPV-LABEL: %fast_quotient = OpFunction
// CHECK-SPV-NEXT: [[A=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[B=%*]] = OpFunctionParameter
// CHECK-SPV: [[RESULT=%*]] = OpExtInst %float [[%*]] native_divide [[A]] [[B]]
// CHECK-SPV: OpReturnValue [[RESULT]]
float fast_quotient(float a, float b) { return native_divide(a, b); }
