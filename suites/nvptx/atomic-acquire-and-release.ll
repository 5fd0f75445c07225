; An acquire load and a release store keep their ordering, at system scope.
; MATRIX: nvptx arch=sm_70 opt=O2
; REQUIRES: llvm20+

; CHECK-PTX-LABEL: relay(
; CHECK-PTX-DAG: ld.param{{.*}} [[FROM=%*]], [relay_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[TO=%*]], [relay_param_1];
; CHECK-PTX-DAG: ld.acquire.sys.global.{{.}}32 [[VALUE=%*]], [[[FROM]]];
; CHECK-PTX: st.release.sys.global.{{.}}32 [[[TO]]], [[VALUE]];
define void @relay(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %value = load atomic i32, ptr addrspace(1) %from acquire, align 4
  store atomic i32 %value, ptr addrspace(1) %to release, align 4
  ret void
}
