// With line tables, each instruction follows a .loc for its own source line.
// MATRIX: amdgpu arch=gfx90a opt=O2
// FLAGS: -gline-tables-only

// CHECK-ISA-LABEL: {{^}}pause:
extern "C" __global__ void pause() {
  // CHECK-ISA: .loc [[#FILE:]] [[#@LINE+2]] 3
  // CHECK-ISA-NEXT: s_sleep 1
  __builtin_amdgcn_s_sleep(1);
  // CHECK-ISA: .loc [[#FILE]] [[#@LINE+2]] 3
  // CHECK-ISA-NEXT: s_sleep 2
  __builtin_amdgcn_s_sleep(2);
}
