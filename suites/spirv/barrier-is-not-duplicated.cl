// Jump threading must not copy a barrier into both arms of a branch: work-items would wait at different ones.
// MATRIX: spirv opt=O2

// CHECK-SPV-LABEL: %straddle = OpFunction
// CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[Q=%*]] = OpFunctionParameter
// CHECK-SPV: OpStore [[P]] %uint_1
// CHECK-SPV: OpControlBarrier %uint_2 %uint_2 %uint_528{{$}}
// CHECK-SPV-NOT: OpControlBarrier
// CHECK-SPV: OpStore [[Q]] %uint_2
// CHECK-SPV-NOT: OpControlBarrier
void straddle(volatile global int *p, volatile global int *q, int flag) {
  if (flag) *p = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (flag) *q = 2;
}
