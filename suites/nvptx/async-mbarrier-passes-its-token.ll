; The token that arriving at an mbarrier returns is the one that the wait tests.
; MATRIX: nvptx arch=sm_80 opt=O2

declare void @llvm.nvvm.mbarrier.init.shared(i64 addrspace(3)*, i32)
declare i64 @llvm.nvvm.mbarrier.arrive.shared(i64 addrspace(3)*)
declare i1 @llvm.nvvm.mbarrier.test.wait.shared(i64 addrspace(3)*, i64)

; CHECK-PTX-LABEL: arrive_and_test(
; CHECK-PTX-DAG: ld.param{{.*}} [[BARRIER=%*]], [arrive_and_test_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[COUNT=%*]], [arrive_and_test_param_1];
; CHECK-PTX: mbarrier.init.shared.b64 [[[BARRIER]]], [[COUNT]];
; CHECK-PTX: mbarrier.arrive.shared.b64 [[TOKEN=%*]], [[[BARRIER]]];
; CHECK-PTX: mbarrier.test_wait.shared.b64 [[%*]], [[[BARRIER]]], [[TOKEN]];
define i1 @arrive_and_test(i64 addrspace(3)* %barrier, i32 %count) {
  call void @llvm.nvvm.mbarrier.init.shared(i64 addrspace(3)* %barrier, i32 %count)
  %token = call i64 @llvm.nvvm.mbarrier.arrive.shared(i64 addrspace(3)* %barrier)
  %done = call i1 @llvm.nvvm.mbarrier.test.wait.shared(i64 addrspace(3)* %barrier, i64 %token)
  ret i1 %done
}
