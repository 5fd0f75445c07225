; An integer mma keeps the signedness of A and of B apart.
; MATRIX: nvptx arch=sm_75 opt=O2

declare {i32, i32} @llvm.nvvm.mma.m8n8k16.row.col.s8.u8(i32, i32, i32, i32)

; CHECK-PTX-LABEL: multiply(
; CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [multiply_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[B=%*]], [multiply_param_1];
; CHECK-PTX-DAG: ld.param{{.*}} [[C0=%*]], [multiply_param_2];
; CHECK-PTX-DAG: ld.param{{.*}} [[C1=%*]], [multiply_param_3];
; CHECK-PTX: mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32
; CHECK-PTX-NEXT: {[[%*]], [[D1=%*]]},
; CHECK-PTX-NEXT: {[[A]]},
; CHECK-PTX-NEXT: {[[B]]},
; CHECK-PTX-NEXT: {[[C0]], [[C1]]};
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[D1]];
define i32 @multiply(i32 %a, i32 %b, i32 %c0, i32 %c1) {
  %d = call {i32, i32} @llvm.nvvm.mma.m8n8k16.row.col.s8.u8(i32 %a, i32 %b, i32 %c0, i32 %c1)
  %d1 = extractvalue {i32, i32} %d, 1
  ret i32 %d1
}
