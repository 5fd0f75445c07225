; An asynchronous copy is issued, committed and awaited, in that order, before its destination is read.
; MATRIX: nvptx arch=sm_80 opt=O2

declare void @llvm.nvvm.cp.async.cg.shared.global.16(i8 addrspace(3)*, i8 addrspace(1)*)
declare void @llvm.nvvm.cp.async.commit.group()
declare void @llvm.nvvm.cp.async.wait.group(i32)

; CHECK-PTX-LABEL: fetch(
; CHECK-PTX-DAG: ld.param{{.*}} [[TO=%*]], [fetch_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[FROM=%*]], [fetch_param_1];
; CHECK-PTX-NOT: ld.shared
; CHECK-PTX: cp.async.cg.shared.global [[[TO]]], [[[FROM]]], 16;
; CHECK-PTX-NEXT: cp.async.commit_group;
; CHECK-PTX-NEXT: cp.async.wait_group 0;
; CHECK-PTX-NEXT: ld.shared.{{.}}8 [[%*]], [[[TO]]];
define i8 @fetch(i8 addrspace(3)* %to, i8 addrspace(1)* %from) {
  call void @llvm.nvvm.cp.async.cg.shared.global.16(i8 addrspace(3)* %to, i8 addrspace(1)* %from)
  call void @llvm.nvvm.cp.async.commit.group()
  call void @llvm.nvvm.cp.async.wait.group(i32 0)
  %first = load i8, i8 addrspace(3)* %to
  ret i8 %first
}
