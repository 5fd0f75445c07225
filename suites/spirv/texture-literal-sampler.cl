// A sampler written as flags becomes a constant with the same addressing, normalisation and filter.
// MATRIX: spirv opt=O2

// CHECK-SPV: OpCapability LiteralSampler
// CHECK-SPV: [[SAMPLER=%*]] = OpConstantSampler [[%*]] Repeat 1 Linear
// CHECK-SPV-LABEL: %sample = OpFunction
// CHECK-SPV-NEXT: OpFunctionParameter
// CHECK-SPV-NEXT: [[IMAGE=%*]] = OpFunctionParameter
// CHECK-SPV: OpSampledImage [[%*]] [[IMAGE]] [[SAMPLER]]
kernel void sample(global float4 *out, read_only image2d_t image, float2 at) {
  const sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
  *out = read_imagef(image, sampler, at);
}
