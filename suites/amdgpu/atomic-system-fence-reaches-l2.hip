// On gfx90a a system fence writes L2 back and invalidates it. A device fence leaves L2 alone.
// MATRIX: amdgpu arch=gfx90a opt=O2

// CHECK-ISA-LABEL: {{^}}for_host:
// CHECK-ISA: buffer_wbl2
// CHECK-ISA: buffer_invl2
// CHECK-ISA-NEXT: buffer_wbinvl1_vol
extern "C" __device__ __attribute__((used)) void for_host() { __threadfence_system(); }

// CHECK-ISA-LABEL: {{^}}for_device:
// CHECK-ISA-NOT: {{buffer_(wb|inv)l2}}
// CHECK-ISA: buffer_wbinvl1_vol
// CHECK-ISA-NOT: {{buffer_(wb|inv)l2}}
extern "C" __device__ __attribute__((used)) void for_device() { __threadfence(); }
