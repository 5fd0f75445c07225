// The metadata places each kernel argument at its natural alignment, which is where the runtime will write it.
// MATRIX: amdgpu arch=gfx90a opt=O0,O2

// CHECK-ISA-LABEL: .args:
// CHECK-ISA: .offset: 0{{$}}
// CHECK-ISA-NEXT: .size: 1{{$}}
// CHECK-ISA-NEXT: .value_kind: by_value
// CHECK-ISA: .offset: 8{{$}}
// CHECK-ISA-NEXT: .size: 8{{$}}
// CHECK-ISA-NEXT: .value_kind: by_value
// CHECK-ISA: .offset: 16{{$}}
// CHECK-ISA-NEXT: .size: 2{{$}}
// CHECK-ISA-NEXT: .value_kind: by_value
// CHECK-ISA: .address_space: global
// CHECK-ISA: .offset: 24{{$}}
// CHECK-ISA-NEXT: .size: 8{{$}}
// CHECK-ISA-NEXT: .value_kind: global_buffer
extern "C" __global__ void mixed(char, double, short, int *) {}
