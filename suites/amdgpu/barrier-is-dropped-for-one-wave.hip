// A work-group that fits in one wavefront needs no hardware barrier. One that does not fit keeps it.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}one_wave:
// CHECK-ISA-NOT: s_barrier
// CHECK-ISA: ; wave barrier
// CHECK-ISA-NOT: s_barrier
extern "C" __global__ void __launch_bounds__(64) one_wave() { __builtin_amdgcn_s_barrier(); }

// CHECK-ISA-LABEL: {{^}}two_waves:
// CHECK-ISA: s_barrier
extern "C" __global__ void __launch_bounds__(65) two_waves() { __builtin_amdgcn_s_barrier(); }
