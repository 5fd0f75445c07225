; An acquire at agent scope waits for the load and then invalidates L1. Within a wavefront nothing need be.
; MATRIX: amdgpu arch=gfx90a opt=O2

; CHECK-ISA-LABEL: {{^}}in_agent:
; CHECK-ISA: global_load_dword v0, v[0:1], off glc{{$}}
; CHECK-ISA-NEXT: s_waitcnt vmcnt(0)
; CHECK-ISA-NEXT: buffer_wbinvl1_vol
define i32 @in_agent(i32 addrspace(1)* %p) {
  %value = load atomic i32, i32 addrspace(1)* %p syncscope("agent") acquire, align 4
  ret i32 %value
}

; CHECK-ISA-LABEL: {{^}}in_wavefront:
; CHECK-ISA: global_load_dword v0, v[0:1], off{{$}}
; CHECK-ISA-NOT: buffer_
define i32 @in_wavefront(i32 addrspace(1)* %p) {
  %value = load atomic i32, i32 addrspace(1)* %p syncscope("wavefront") acquire, align 4
  ret i32 %value
}
