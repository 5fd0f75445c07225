// A constant table is a UniformConstant variable with its values in order.
// MATRIX: spirv opt=O2

// CHECK-SPV: [[VALUES=%*]] = OpConstantComposite [[%*]] %uint_11 %uint_22 %uint_33{{$}}
// CHECK-SPV: %table = OpVariable [[%*]] UniformConstant [[VALUES]]
constant int table[3] = {11, 22, 33};
int look_up(int at) { return table[at]; }
