; Address 0 is valid in LDS, so a null flat pointer becomes -1 when it is cast there.
; MATRIX: amdgpu arch=gfx90a opt=O2

; CHECK-ISA-LABEL: {{^}}to_local:
; CHECK-ISA: v_cmp_ne_u64_e32 vcc, 0, v[0:1]
; CHECK-ISA: v_cndmask_b32_e32 v0, -1, v0, vcc
define i8 addrspace(3)* @to_local(i8* %p) {
  %local = addrspacecast i8* %p to i8 addrspace(3)*
  ret i8 addrspace(3)* %local
}
