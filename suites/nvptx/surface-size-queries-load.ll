; Asking a surface for its width and height emits those two queries, and none that the driver refuses.
; MATRIX: nvptx arch=sm_70 opt=O2

declare i32 @llvm.nvvm.suq.width(i64)
declare i32 @llvm.nvvm.suq.height(i64)

; CHECK-PTX-LABEL: excess(
; CHECK-PTX-DAG: ld.param{{.*}} [[SURFACE=%*]], [excess_param_0];
; CHECK-PTX-DAG: suq.width.b32 [[WIDTH=%*]], [[[SURFACE]]];
; CHECK-PTX-DAG: suq.height.b32 [[HEIGHT=%*]], [[[SURFACE]]];
; CHECK-PTX: sub.s32 [[EXCESS=%*]], [[WIDTH]], [[HEIGHT]];
; CHECK-PTX: st.global.{{.}}32 [[[%*]]], [[EXCESS]];
define ptx_kernel void @excess(i64 %surface, i32 addrspace(1)* %out) {
  %width = call i32 @llvm.nvvm.suq.width(i64 %surface)
  %height = call i32 @llvm.nvvm.suq.height(i64 %surface)
  %excess = sub i32 %width, %height
  store i32 %excess, i32 addrspace(1)* %out
  ret void
}
