// Launch bounds limit that kernel's work-group size. A kernel with none must accept 1,024 work-items.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA: .max_flat_workgroup_size: 128{{$}}
// CHECK-ISA-NEXT: .name: bounded{{$}}
extern "C" __global__ void __launch_bounds__(128) bounded() {}

// CHECK-ISA: .max_flat_workgroup_size: 1024{{$}}
// CHECK-ISA-NEXT: .name: unbounded{{$}}
extern "C" __global__ void unbounded() {}
