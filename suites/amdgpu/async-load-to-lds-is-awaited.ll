; A direct load into LDS takes its destination from m0, and has completed before that LDS is read.
; MATRIX: amdgpu arch=gfx90a opt=O2
; REQUIRES: llvm17+

declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)

; CHECK-ISA-LABEL: {{^}}fetch:
; CHECK-ISA: v_readfirstlane_b32 [[TO:s[0-9]+]], v2
; CHECK-ISA: s_mov_b32 m0, [[TO]]
; CHECK-ISA: global_load_dword v[0:1], off lds
; CHECK-ISA: s_waitcnt vmcnt(0)
; CHECK-ISA: ds_read_b32 v0, v2
define i32 @fetch(ptr addrspace(1) %from, ptr addrspace(3) %to) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
  %first = load i32, ptr addrspace(3) %to
  ret i32 %first
}
