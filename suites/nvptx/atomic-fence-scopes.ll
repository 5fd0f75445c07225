; A fence keeps both its strength and its scope.
; MATRIX: nvptx arch=sm_90 opt=O2
; REQUIRES: llvm20+

; CHECK-PTX-LABEL: fences(
; CHECK-PTX: fence.sc.cta;
; CHECK-PTX-NEXT: fence.acq_rel.cluster;
; CHECK-PTX-NEXT: fence.acq_rel.gpu;
; CHECK-PTX-NEXT: fence.sc.sys;
define void @fences() {
  fence syncscope("block") seq_cst
  fence syncscope("cluster") acq_rel
  fence syncscope("device") acq_rel
  fence seq_cst
  ret void
}
