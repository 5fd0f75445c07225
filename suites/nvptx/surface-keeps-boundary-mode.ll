; Surface loads and stores each keep their own out-of-range mode and their coordinates.
; MATRIX: nvptx arch=sm_70 opt=O2

declare i32 @llvm.nvvm.suld.2d.i32.clamp(i64, i32, i32)
declare void @llvm.nvvm.sust.b.2d.i32.trap(i64, i32, i32, i32)

; CHECK-PTX-LABEL: transpose(
; CHECK-PTX-DAG: ld.param{{.*}} [[FROM=%*]], [transpose_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[TO=%*]], [transpose_param_1];
; CHECK-PTX-DAG: ld.param{{.*}} [[X=%*]], [transpose_param_2];
; CHECK-PTX-DAG: ld.param{{.*}} [[Y=%*]], [transpose_param_3];
; CHECK-PTX-DAG: suld.b.2d.b32.clamp {[[TEXEL=%*]]}, [[[FROM]], {[[X]], [[Y]]}];
; CHECK-PTX: sust.b.2d.b32.trap [[[TO]], {[[Y]], [[X]]}], {[[TEXEL]]};
define ptx_kernel void @transpose(i64 %from, i64 %to, i32 %x, i32 %y) {
  %texel = call i32 @llvm.nvvm.suld.2d.i32.clamp(i64 %from, i32 %x, i32 %y)
  call void @llvm.nvvm.sust.b.2d.i32.trap(i64 %to, i32 %y, i32 %x, i32 %texel)
  ret void
}
