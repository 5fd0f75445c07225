// A struct parameter keeps its members, and is marked ByVal so that the runtime copies it.
// MATRIX: spirv opt=O0

typedef struct { char tag; double weight; short count; } Padded;

// CHECK-SPV: OpDecorate %in FuncParamAttr ByVal
// CHECK-SPV: [[PADDED=%*]] = OpTypeStruct %uchar %double %ushort{{$}}
// CHECK-SPV: [[POINTER=%*]] = OpTypePointer Function [[PADDED]]
// CHECK-SPV: %in = OpFunctionParameter [[POINTER]]
kernel void unpack(Padded in, global double *out) { *out = in.weight; }
