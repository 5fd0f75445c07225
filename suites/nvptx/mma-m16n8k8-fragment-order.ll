; mma.sync receives its registers grouped as D, A, B, C, each group in the order given.
; MATRIX: nvptx arch=sm_80 opt=O2

declare {float, float, float, float} @llvm.nvvm.mma.m16n8k8.row.col.bf16(i32, i32, i32, float, float, float, float)

; CHECK-PTX-LABEL: multiply(
; CHECK-PTX-DAG: ld.param{{.*}} [[A0=%*]], [multiply_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[A1=%*]], [multiply_param_1];
; CHECK-PTX-DAG: ld.param{{.*}} [[B0=%*]], [multiply_param_2];
; CHECK-PTX-DAG: ld.param{{.*}} [[C0=%*]], [multiply_param_3];
; CHECK-PTX-DAG: ld.param{{.*}} [[C1=%*]], [multiply_param_4];
; CHECK-PTX: mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32
; CHECK-PTX-NEXT: {[[%*]], [[%*]], [[D2=%*]], [[%*]]},
; CHECK-PTX-NEXT: {[[A0]], [[A1]]},
; CHECK-PTX-NEXT: {[[B0]]},
; CHECK-PTX-NEXT: {[[C0]], [[C1]], [[C1]], [[C0]]};
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[D2]];
define float @multiply(i32 %a0, i32 %a1, i32 %b0, float %c0, float %c1) {
  %d = call {float, float, float, float} @llvm.nvvm.mma.m16n8k8.row.col.bf16(
      i32 %a0, i32 %a1, i32 %b0, float %c0, float %c1, float %c1, float %c0)
  %d2 = extractvalue {float, float, float, float} %d, 2
  ret float %d2
}
