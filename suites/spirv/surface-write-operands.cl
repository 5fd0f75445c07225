// An image write takes a write-only image, then the coordinate, then the texel.
// MATRIX: spirv opt=O2

// CHECK-SPV: OpTypeImage %void 2D 0 0 0 0 Unknown WriteOnly
// CHECK-SPV-LABEL: %paint = OpFunction
// CHECK-SPV-NEXT: [[IMAGE=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[AT=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[TEXEL=%*]] = OpFunctionParameter
// CHECK-SPV: OpImageWrite [[IMAGE]] [[AT]] [[TEXEL]]
kernel void paint(write_only image2d_t image, int2 at, float4 texel) { write_imagef(image, at, texel); }
