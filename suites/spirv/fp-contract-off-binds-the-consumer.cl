// With contraction off, the kernel says so. Otherwise the consumer would be free to fuse after all.
// MATRIX: spirv opt=O2
// CHECK-SPV-NEVER: {{ (mad|fma) }}
#pragma OPENCL FP_CONTRACT OFF

// CHECK-SPV: OpEntryPoint Kernel [[KERNEL=%*]] "residual"
// CHECK-SPV: OpExecutionMode [[KERNEL]] ContractionOff
// CHECK-SPV-LABEL: %residual = OpFunction
// CHECK-SPV-NEXT: [[OUT=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[A=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[X=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[Y=%*]] = OpFunctionParameter
// CHECK-SPV: [[PRODUCT=%*]] = OpFMul %float [[A]] [[X]]
// CHECK-SPV: [[RESULT=%*]] = OpFSub %float [[PRODUCT]] [[Y]]
// CHECK-SPV: OpStore [[OUT]] [[RESULT]]
kernel void residual(global float *out, float a, float x, float y) { *out = a * x - y; }
