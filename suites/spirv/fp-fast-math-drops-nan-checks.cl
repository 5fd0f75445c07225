// Relaxed math may assume that there is no NaN, so a test for one folds away.
// MATRIX: spirv opt=O2
// FLAGS: -cl-fast-relaxed-math
// CHECK-SPV-NEVER: {{OpIsNan|OpUnordered|OpFUnord|OpSelect}}

// CHECK-SPV-LABEL: %or_else = OpFunction
// CHECK-SPV-NEXT: [[X=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[%*]] = OpFunctionParameter
// CHECK-SPV: OpReturnValue [[X]]
float or_else(float x, float fallback) { return x != x ? fallback : x; }
