// Half arithmetic is not widened, and declares the capability that it needs.
// MATRIX: spirv opt=O2
// CHECK-SPV-NEVER: OpFConvert
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// CHECK-SPV: OpCapability Float16{{(Buffer)?$}}
// CHECK-SPV-LABEL: %difference = OpFunction
// CHECK-SPV-NEXT: [[A=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[B=%*]] = OpFunctionParameter
// CHECK-SPV: [[RESULT=%*]] = OpFSub %half [[A]] [[B]]
// CHECK-SPV: OpReturnValue [[RESULT]]
half difference(half a, half b) { return a - b; }
