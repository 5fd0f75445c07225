// A conversion's saturation and rounding mode become decorations of that very instruction.
// MATRIX: spirv opt=O2

// CHECK-SPV-DAG: OpDecorate [[RESULT=%*]] SaturatedConversion
// CHECK-SPV-DAG: OpDecorate [[RESULT]] FPRoundingMode RTP
// CHECK-SPV-LABEL: %ceiling = OpFunction
// CHECK-SPV-NEXT: [[X=%*]] = OpFunctionParameter
// CHECK-SPV: [[RESULT]] = OpConvertFToS %uint [[X]]
// CHECK-SPV: OpReturnValue [[RESULT]]
int ceiling(float x) { return convert_int_sat_rtp(x); }
