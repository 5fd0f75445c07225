// Registers that inline assembly clobbers count towards what the kernel asks the hardware for.
// MATRIX: amdgpu arch=gfx900 opt=O2
// BUDGET: vgprs = 41, spills = 0

// CHECK-ISA-LABEL: {{^}}clobber:
// CHECK-ISA: v_mov_b32 v40, 0
// CHECK-ISA: .vgpr_count: 41{{$}}
extern "C" __global__ void clobber() { asm volatile("v_mov_b32 v40, 0" ::: "v40"); }
