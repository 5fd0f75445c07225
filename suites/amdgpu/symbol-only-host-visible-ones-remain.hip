// Without separate compilation an unused device function is dropped, but a variable stays for the host to reach.
// MATRIX: amdgpu arch=gfx90a opt=O2
// EXPORTS: counter
// CHECK-ISA-NEVER: unused_helper

__device__ int unused_helper(int x) { return x + 1; }

// CHECK-ISA: .protected counter
// CHECK-ISA: .globl counter
// CHECK-ISA: {{^}}counter:
// CHECK-ISA-NEXT: .long 42
// CHECK-ISA-NEXT: .size counter, 4
__device__ int counter = 42;
