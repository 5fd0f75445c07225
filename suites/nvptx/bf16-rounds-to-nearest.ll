; Narrowing to bf16 rounds to nearest instead of cutting off bits, and sm_90 subtracts in bf16 itself.
; MATRIX: nvptx arch=sm_90 opt=O2
; REQUIRES: llvm18+

; CHECK-PTX-LABEL: narrow(
; CHECK-PTX-DAG: ld.param{{.*}} [[WIDE=%*]], [narrow_param_0];
; CHECK-PTX: cvt.rn.bf16.f32 [[RESULT=%*]], [[WIDE]];
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RESULT]];
define bfloat @narrow(float %wide) {
  %result = fptrunc float %wide to bfloat
  ret bfloat %result
}

; CHECK-PTX-LABEL: difference(
; CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [difference_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[B=%*]], [difference_param_1];
; CHECK-PTX: sub.rn.bf16 [[RESULT=%*]], [[A]], [[B]];
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RESULT]];
define bfloat @difference(bfloat %a, bfloat %b) {
  %result = fsub bfloat %a, %b
  ret bfloat %result
}
