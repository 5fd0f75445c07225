// The metadata tells the runtime which OpenCL arguments are buffers and which are local memory to allocate.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: .args:
// CHECK-ISA: .address_space: global
// CHECK-ISA: .size: 8{{$}}
// CHECK-ISA: .value_kind: global_buffer
// CHECK-ISA: .address_space: constant
// CHECK-ISA: .size: 8{{$}}
// CHECK-ISA: .value_kind: global_buffer
// CHECK-ISA: .address_space: local
// CHECK-ISA: .offset: 16{{$}}
// CHECK-ISA: .size: 4{{$}}
// CHECK-ISA: .value_kind: dynamic_shared_pointer
kernel void gather(global int *out, constant int *table, local int *scratch) { *out = *table - *scratch; }
