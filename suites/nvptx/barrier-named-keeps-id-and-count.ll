; A named barrier takes its id before its thread count, and a warp barrier takes the caller's mask.
; MATRIX: nvptx arch=sm_70 opt=O2

declare void @llvm.nvvm.barrier.sync.cnt(i32, i32)
declare void @llvm.nvvm.bar.warp.sync(i32)

; CHECK-PTX-LABEL: meet(
; CHECK-PTX-DAG: ld.param{{.*}} [[ID=%*]], [meet_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[THREADS=%*]], [meet_param_1];
; CHECK-PTX-DAG: ld.param{{.*}} [[MASK=%*]], [meet_param_2];
; CHECK-PTX-DAG: barrier.sync [[ID]], [[THREADS]];
; CHECK-PTX: bar.warp.sync [[MASK]];
define void @meet(i32 %id, i32 %threads, i32 %mask) {
  call void @llvm.nvvm.barrier.sync.cnt(i32 %id, i32 %threads)
  call void @llvm.nvvm.bar.warp.sync(i32 %mask)
  ret void
}
