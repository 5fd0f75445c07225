// global, constant and local map to CrossWorkgroup, UniformConstant and Workgroup.
// MATRIX: spirv opt=O2
// NAMES: any

// CHECK-SPV-LABEL: %gather = OpFunction
// CHECK-SPV-NEXT: %out = OpFunctionParameter %_ptr_CrossWorkgroup_uint
// CHECK-SPV-NEXT: %table = OpFunctionParameter %_ptr_UniformConstant_uint
// CHECK-SPV-NEXT: %scratch = OpFunctionParameter %_ptr_Workgroup_uint
// CHECK-SPV: %a = OpLoad %uint %table
// CHECK-SPV: %b = OpLoad %uint %scratch
// CHECK-SPV: %difference = OpISub %uint %a %b
// CHECK-SPV: OpStore %out %difference
kernel void gather(global int *out, constant int *table, local int *scratch) { *out = *table - *scratch; }
