// With line tables, an instruction follows an OpLine for its own source line.
// MATRIX: spirv opt=O2
// LLVM's own backend drops line tables.
// XFAIL: spirv-registered-target && !llvm23+
// Whether the translator's DebugFunction is accepted depends on the version of spirv-val.
// UNSUPPORTED: validate && !spirv-registered-target
// FLAGS: -gline-tables-only

// CHECK-SPV: [[FILE=%*]] = OpString "{{.*}}debug-lines-point-at-the-source.cl"
int difference(int a, int b) {
  // CHECK-SPV: OpLine [[FILE]] [[#@LINE+2]] 12
  // CHECK-SPV-NEXT: OpISub %uint %a %b
  return a - b;
}
