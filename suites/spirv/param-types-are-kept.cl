// A kernel's parameters keep their order and width.
// MATRIX: spirv opt=O0,O2
// EXPORTS: scalars

// CHECK-SPV-LABEL: %scalars = OpFunction
// CHECK-SPV-NEXT: OpFunctionParameter %uchar{{$}}
// CHECK-SPV-NEXT: OpFunctionParameter %ushort{{$}}
// CHECK-SPV-NEXT: OpFunctionParameter %ulong{{$}}
// CHECK-SPV-NEXT: OpFunctionParameter %double{{$}}
// CHECK-SPV-NEXT: OpFunctionParameter %v4float{{$}}
// CHECK-SPV-NEXT: OpLabel
kernel void scalars(char a, short b, long c, double d, float4 e) {}
