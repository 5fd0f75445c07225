// A barrier has work-group scope (2), and orders local (0x110) or global (0x210) memory as its flags say.
// MATRIX: spirv opt=O2

// CHECK-SPV-LABEL: %exchange = OpFunction
// CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[VALUE=%*]] = OpFunctionParameter
// CHECK-SPV: OpStore [[P]] [[VALUE]]
// CHECK-SPV-NEXT: OpControlBarrier %uint_2 %uint_2 %uint_272{{$}}
// CHECK-SPV-NEXT: [[READ=%*]] = OpLoad %uint [[P]]
// CHECK-SPV-NEXT: OpControlBarrier %uint_2 %uint_2 %uint_528{{$}}
// CHECK-SPV: OpReturnValue [[READ]]
int exchange(local int *p, int value) {
  *p = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  int read = *p;
  barrier(CLK_GLOBAL_MEM_FENCE);
  return read;
}
