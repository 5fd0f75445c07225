; A read-modify-write that releases must say so, or follow a fence: a plain atom is relaxed.
; MATRIX: nvptx arch=sm_70 opt=O2
; Up to LLVM 22 the ordering is dropped without a word.
; XFAIL: !llvm23+

; CHECK-PTX-LABEL: signal(
; CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [signal_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[V=%*]], [signal_param_1];
; CHECK-PTX: {{(fence|membar)\.|atom\.release}}
; CHECK-PTX: .add.u32 [[%*]], [[[P]]], [[V]];
define i32 @signal(i32* %p, i32 %v) {
  %old = atomicrmw add i32* %p, i32 %v release
  ret i32 %old
}
