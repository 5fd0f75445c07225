; Half arithmetic is not widened, and a pair of halves takes one packed instruction.
; MATRIX: amdgpu arch=gfx90a opt=O2
; CHECK-ISA-NEVER: v_cvt

declare <2 x half> @llvm.fma.v2f16(<2 x half>, <2 x half>, <2 x half>)

; CHECK-ISA-LABEL: {{^}}difference:
; CHECK-ISA: v_sub_f16_e32 v0, v0, v1{{$}}
define half @difference(half %a, half %b) {
  %result = fsub half %a, %b
  ret half %result
}

; CHECK-ISA-LABEL: {{^}}fused:
; CHECK-ISA: v_pk_fma_f16 v0, v0, v1, v2{{$}}
define <2 x half> @fused(<2 x half> %a, <2 x half> %b, <2 x half> %c) {
  %result = call <2 x half> @llvm.fma.v2f16(<2 x half> %a, <2 x half> %b, <2 x half> %c)
  ret <2 x half> %result
}
