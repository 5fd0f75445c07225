// With line tables, each store follows a .loc for its own source line.
// MATRIX: nvptx arch=sm_70 opt=O2
// FLAGS: -gline-tables-only

// CHECK-PTX-LABEL: mark(
extern "C" __global__ void mark(volatile int *p) {
  // CHECK-PTX: .loc [[#FILE:]] [[#@LINE+2]] 8
  // CHECK-PTX: st.volatile.global.{{.}}32 [[[P=%*]]],
  p[0] = 1;
  // CHECK-PTX-NEXT: {{(mov.*[[:space:]]+)?}}.loc [[#FILE]] [[#@LINE+2]] 8
  // CHECK-PTX: st.volatile.global.{{.}}32 [[[P]]+4],
  p[1] = 2;
}
// CHECK-PTX: .file [[#FILE]] "{{.*}}debug-lines-point-at-the-source.cu"
