; A fused multiply-add on two halves is one packed instruction.
; MATRIX: nvptx arch=sm_70 opt=O2

declare <2 x half> @llvm.fma.v2f16(<2 x half>, <2 x half>, <2 x half>)

; CHECK-PTX-LABEL: fused(
; CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [fused_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[B=%*]], [fused_param_1];
; CHECK-PTX-DAG: ld.param{{.*}} [[C=%*]], [fused_param_2];
; CHECK-PTX: fma.rn.f16x2 [[RESULT=%*]], [[A]], [[B]], [[C]];
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RESULT]];
define <2 x half> @fused(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %result = call <2 x half> @llvm.fma.v2f16(<2 x half> %a, <2 x half> %b, <2 x half> %c)
  ret <2 x half> %result
}
