; A volatile load misses every cache that the generation has, and completes before the next access.
; MATRIX: amdgpu arch=gfx90a,gfx1030 opt=O2

; CHECK-ISA-LABEL: {{^}}poll:
; CHECK-ISA-GFX90A: global_load_dword v{{[0-9]+}}, v[0:1], off glc{{$}}
; CHECK-ISA-GFX1030: global_load_dword v{{[0-9]+}}, v[0:1], off glc dlc{{$}}
; CHECK-ISA-NEXT: s_waitcnt vmcnt(0)
; CHECK-ISA: global_load_dword v{{[0-9]+}}, v[0:1], off glc
define i32 @poll(i32 addrspace(1)* %p) {
  %first = load volatile i32, i32 addrspace(1)* %p
  %second = load volatile i32, i32 addrspace(1)* %p
  ret i32 %second
}
