; The hardware's float add does nothing on host memory, so a system-scope add must be a compare-and-swap loop.
; MATRIX: amdgpu arch=gfx90a opt=O2
; CHECK-ISA-NEVER: global_atomic_add_f32

; CHECK-ISA-LABEL: {{^}}accumulate:
; CHECK-ISA: {{^}}[[LOOP:[{{.}}_A-Za-z0-9]+]]:
; CHECK-ISA: v_add_f32_e32 v[[#NEW:]], v{{[0-9]+}}, v2{{$}}
; CHECK-ISA: global_atomic_cmpswap v{{[0-9]+}}, v[0:1], v[[[#NEW]]:[[#NEW+1]]], off glc
; CHECK-ISA: s_cbranch_execnz [[LOOP]]
define void @accumulate(float addrspace(1)* %p, float %v) {
  %old = atomicrmw fadd float addrspace(1)* %p, float %v monotonic
  ret void
}
