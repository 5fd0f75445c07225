; A double atomic add is one instruction from sm_60, and a compare-and-swap loop before it.
; MATRIX: nvptx arch=sm_50,sm_60 opt=O2
; LLVM 14 has no loop to fall back on, and llc crashes with "Cannot select".
; XFAIL: llvm14 && sm_50
; CHECK-PTX-SM_50-NEVER: atom{{.*}}.add
; CHECK-PTX-SM_60-NEVER: .cas.

; CHECK-PTX-LABEL: accumulate(
; CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [accumulate_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[V=%*]], [accumulate_param_1];
; CHECK-PTX-SM_60: atom{{.*}}.global.add.f64 [[%*]], [[[P]]], [[V]];
; CHECK-PTX-SM_50: ld.global.{{.}}64 [[SEEN=%*]], [[[P]]];
; CHECK-PTX-SM_50: [[LOOP:[$_A-Z0-9]+]]:
; CHECK-PTX-SM_50: add.rn.f64 [[SUM=%*]], [[SEEN]], [[V]];
; CHECK-PTX-SM_50: atom{{.*}}.global.cas.b64 [[%*]], [[[P]]],
; CHECK-PTX-SM_50-FROM_LLVM22-SAME: [[SEEN]], [[SUM]];
; CHECK-PTX-SM_50: @[[%*]] bra [[LOOP]];
define double @accumulate(double addrspace(1)* %p, double %v) {
  %old = atomicrmw fadd double addrspace(1)* %p, double %v monotonic
  ret double %old
}
