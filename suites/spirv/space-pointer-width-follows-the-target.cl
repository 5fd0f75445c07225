// The addressing model and the width of size_t follow the target.
// MATRIX: spirv arch=spirv64,spirv32 opt=O2
// A 64-bit device takes no 32-bit module.
// UNSUPPORTED: device && spirv32

// CHECK-SPV-SPIRV64: OpMemoryModel Physical64 OpenCL
// CHECK-SPV-SPIRV32: OpMemoryModel Physical32 OpenCL
// CHECK-SPV-LABEL: %pointer_size = OpFunction
// CHECK-SPV-SPIRV64: OpReturnValue %ulong_8{{$}}
// CHECK-SPV-SPIRV32: OpReturnValue %uint_4{{$}}
size_t pointer_size(void) { return sizeof(global int *); }
