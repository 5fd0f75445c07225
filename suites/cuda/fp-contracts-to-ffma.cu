// A multiply and an add become one FFMA in the machine code, unless fusion is switched off.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// AXIS: fusion=fused,separate
// FLAGS-CUDA-SEPARATE: -ffp-contract=off
// FLAGS-NVCC-SEPARATE: --fmad=false

// CHECK-SASS-FUSED: FFMA [[RESULT=%*]],
// CHECK-SASS-FUSED-NEVER: {{FMUL|FADD}}
// CHECK-SASS-SEPARATE: FMUL [[PRODUCT=%*]],
// CHECK-SASS-SEPARATE: FADD [[RESULT=%*]], {{(.*, )?}}[[PRODUCT]]{{[ ,;]}}
// CHECK-SASS-SEPARATE-NEVER: FFMA
// CHECK-SASS: STG.E {{.*}}, [[RESULT]]

// The square of an odd number above 4096 needs 25 bits, and only the fused form keeps the last.
// BUFFER: x f32[64] = 4097 + 2 * i
// LAUNCH: square_add<<<1, 64>>>(x, -16777216)
// EXPECT-FUSED: x = x[i] * x[i] - 16777216
// EXPECT-SEPARATE: x = f32(x[i] * x[i]) - 16777216

extern "C" __global__ void square_add(float *x, float addend) {
  float value = x[threadIdx.x];
  x[threadIdx.x] = value * value + addend;
}
