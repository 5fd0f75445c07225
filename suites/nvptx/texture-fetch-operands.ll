; A 2D texture fetch takes the handle, then x and y, and returns the channels in order.
; MATRIX: nvptx arch=sm_70 opt=O2

declare {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64, float, float)

; CHECK-PTX-LABEL: green(
; CHECK-PTX-DAG: ld.param{{.*}} [[TEXTURE=%*]], [green_param_0];
; CHECK-PTX-DAG: ld.param{{.*}} [[X=%*]], [green_param_1];
; CHECK-PTX-DAG: ld.param{{.*}} [[Y=%*]], [green_param_2];
; CHECK-PTX: tex.2d.v4.f32.f32 {[[%*]], [[GREEN=%*]], [[%*]], [[%*]]}, [[[TEXTURE]], {[[X]], [[Y]]}];
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[GREEN]];
define float @green(i64 %texture, float %x, float %y) {
  %texel = call {float, float, float, float} @llvm.nvvm.tex.unified.2d.v4f32.f32(i64 %texture, float %x, float %y)
  %green = extractvalue {float, float, float, float} %texel, 1
  ret float %green
}
