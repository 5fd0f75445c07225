// OpenCL C may fuse within one expression, and not across statements.
// MATRIX: spirv opt=O2

// CHECK-SPV-LABEL: %fused = OpFunction
// CHECK-SPV-NEXT: [[A=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[X=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[Y=%*]] = OpFunctionParameter
// CHECK-SPV: [[RESULT=%*]] = OpExtInst %float [[%*]] {{mad|fma}} [[A]] [[X]] [[Y]]
// CHECK-SPV: OpReturnValue [[RESULT]]
float fused(float a, float x, float y) { return a * x + y; }

// CHECK-SPV-LABEL: %separate = OpFunction
// CHECK-SPV-NEXT: [[A=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[X=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[Y=%*]] = OpFunctionParameter
// CHECK-SPV: [[PRODUCT=%*]] = OpFMul %float [[A]] [[X]]
// CHECK-SPV: [[RESULT=%*]] = OpFSub %float [[PRODUCT]] [[Y]]
// CHECK-SPV: OpReturnValue [[RESULT]]
float separate(float a, float x, float y) {
  float product = a * x;
  return product - y;
}
