; Narrowing to bf16 rounds to nearest even: it adds 0x7fff and the lowest kept bit, and sets NaNs apart.
; MATRIX: amdgpu arch=gfx90a opt=O2
; REQUIRES: llvm16+
; Before LLVM 19 the low bits are simply cut off.
; XFAIL: !llvm19+

; CHECK-ISA-LABEL: {{^}}narrow:
; CHECK-ISA-DAG: v_bfe_u32 [[ODD:v[0-9]+]], v0, 16, 1
; CHECK-ISA-DAG: s_movk_i32 [[BIAS:s[0-9]+]], 0x7fff
; CHECK-ISA-DAG: v_add3_u32 [[ROUNDED:v[0-9]+]], [[ODD]], v0, [[BIAS]]
; CHECK-ISA-DAG: v_cmp_u_f32_e32 vcc, v0, v0
; CHECK-ISA: v_cndmask_b32_e32 v{{[0-9]+}}, [[ROUNDED]], v{{[0-9]+}}, vcc
define void @narrow(float %wide, ptr addrspace(1) %out) {
  %result = fptrunc float %wide to bfloat
  store bfloat %result, ptr addrspace(1) %out
  ret void
}
