; A release store is issued only once earlier stores have completed, which gfx10 counts apart from loads.
; MATRIX: amdgpu arch=gfx90a,gfx1030 opt=O2

; CHECK-ISA-LABEL: {{^}}publish:
; CHECK-ISA: global_store_dword v[0:1], v4, off{{$}}
; CHECK-ISA-GFX90A: s_waitcnt vmcnt(0)
; CHECK-ISA-GFX1030: s_waitcnt_vscnt null, 0x0
; CHECK-ISA-NEXT: global_store_dword v[2:3], v5, off{{$}}
define void @publish(i32 addrspace(1)* %data, i32 addrspace(1)* %flag, i32 %value, i32 %ready) {
  store i32 %value, i32 addrspace(1)* %data
  store atomic i32 %ready, i32 addrspace(1)* %flag syncscope("agent") release, align 4
  ret void
}
