; Integer atomics are single instructions of the right signedness, and return the old value only if it is used.
; MATRIX: amdgpu arch=gfx90a opt=O2
; CHECK-ISA-NEVER: cmpswap

; CHECK-ISA-LABEL: {{^}}signed_min:
; CHECK-ISA: global_atomic_smin v0, v[0:1], v2, off glc{{$}}
define i32 @signed_min(i32 addrspace(1)* %p, i32 %v) {
  %old = atomicrmw min i32 addrspace(1)* %p, i32 %v syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !0
  ret i32 %old
}

; CHECK-ISA-LABEL: {{^}}unsigned_max:
; CHECK-ISA: global_atomic_umax v[0:1], v2, off{{$}}
define void @unsigned_max(i32 addrspace(1)* %p, i32 %v) {
  %old = atomicrmw umax i32 addrspace(1)* %p, i32 %v syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !0
  ret void
}

!0 = !{}
