; A bulk copy to global memory takes destination, source and size, and has no cache hint unless one is enabled.
; MATRIX: nvptx arch=sm_90 opt=O2
; REQUIRES: llvm20+

; CHECK-PTX-LABEL: flush(
; CHECK-PTX-DAG: ld.param{{.*}} [[TO=%*]], [flush_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[FROM=%*]], [flush_param_1];
; CHECK-PTX-DAG: ld.param{{.*}} [[BYTES=%*]], [flush_param_2];
; CHECK-PTX: cp.async.bulk.global.shared::cta.bulk_group [[[TO]]], [[[FROM]]], [[BYTES]];
; CHECK-PTX-NEXT: cp.async.bulk.commit_group;
; CHECK-PTX-NEXT: cp.async.bulk.wait_group.read 0;
define void @flush(ptr addrspace(1) %to, ptr addrspace(3) %from, i32 %bytes) {
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(
      ptr addrspace(1) %to, ptr addrspace(3) %from, i32 %bytes, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group.read(i32 0)
  ret void
}
