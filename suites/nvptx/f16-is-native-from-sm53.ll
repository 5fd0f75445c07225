; Half arithmetic is native from sm_53. Before that it is done in f32 and rounded back once.
; MATRIX: nvptx arch=sm_50,sm_53 opt=O2
; CHECK-PTX-SM_53-NEVER: cvt.

; CHECK-PTX-LABEL: difference(
; CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [difference_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[B=%*]], [difference_param_1];
; CHECK-PTX-SM_53: sub.rn.f16 [[RESULT=%*]], [[A]], [[B]];
; CHECK-PTX-SM_50-DAG: cvt.f32.f16 [[WIDE_A=%*]], [[A]];
; CHECK-PTX-SM_50-DAG: cvt.f32.f16 [[WIDE_B=%*]], [[B]];
; CHECK-PTX-SM_50: sub.rn.f32 [[WIDE=%*]], [[WIDE_A]], [[WIDE_B]];
; CHECK-PTX-SM_50: cvt.rn.f16.f32 [[RESULT=%*]], [[WIDE]];
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RESULT]];
define half @difference(half %a, half %b) {
  %result = fsub half %a, %b
  ret half %result
}
