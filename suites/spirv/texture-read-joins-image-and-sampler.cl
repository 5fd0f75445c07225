// A sampled read joins a read-only 2D image with its sampler, and samples level 0 at the coordinate.
// MATRIX: spirv opt=O2

// CHECK-SPV: OpCapability ImageBasic
// CHECK-SPV: OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
// CHECK-SPV-LABEL: %sample = OpFunction
// CHECK-SPV-NEXT: [[OUT=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[IMAGE=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[SAMPLER=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[AT=%*]] = OpFunctionParameter
// CHECK-SPV: [[BOTH=%*]] = OpSampledImage [[%*]] [[IMAGE]] [[SAMPLER]]
// CHECK-SPV: [[TEXEL=%*]] = OpImageSampleExplicitLod %v4float [[BOTH]] [[AT]] Lod
// CHECK-SPV: OpStore [[OUT]] [[TEXEL]]
kernel void sample(global float4 *out, read_only image2d_t image, sampler_t sampler, float2 at) {
  *out = read_imagef(image, sampler, at);
}
