; LDS compare-and-swap takes the expected value first up to gfx10, and last from gfx11.
; MATRIX: amdgpu arch=gfx90a,gfx1100 opt=O2

; CHECK-ISA-LABEL: {{^}}swap_if:
; CHECK-ISA-GFX90A: ds_cmpst_rtn_b32 v0, v0, v1, v2{{$}}
; CHECK-ISA-GFX1100: ds_cmpstore_rtn_b32 v0, v0, v2, v1{{$}}
define i32 @swap_if(i32 addrspace(3)* %p, i32 %expected, i32 %desired) {
  %result = cmpxchg i32 addrspace(3)* %p, i32 %expected, i32 %desired monotonic monotonic
  %old = extractvalue {i32, i1} %result, 0
  ret i32 %old
}
