; Each address space has its own kind of load.
; MATRIX: amdgpu arch=gfx90a opt=O2

; CHECK-ISA-LABEL: {{^}}from_flat:
; CHECK-ISA: flat_load_dword v0, v[0:1]{{$}}
define i32 @from_flat(i32* %p) {
  %value = load i32, i32* %p
  ret i32 %value
}

; CHECK-ISA-LABEL: {{^}}from_global:
; CHECK-ISA: global_load_dword v0, v[0:1], off{{$}}
define i32 @from_global(i32 addrspace(1)* %p) {
  %value = load i32, i32 addrspace(1)* %p
  ret i32 %value
}

; CHECK-ISA-LABEL: {{^}}from_local:
; CHECK-ISA: ds_read_b32 v0, v0{{$}}
define i32 @from_local(i32 addrspace(3)* %p) {
  %value = load i32, i32 addrspace(3)* %p
  ret i32 %value
}

; CHECK-ISA-LABEL: {{^}}from_private:
; CHECK-ISA: buffer_load_dword v0, v0, s[0:3], 0 offen{{$}}
define i32 @from_private(i32 addrspace(5)* %p) {
  %value = load i32, i32 addrspace(5)* %p
  ret i32 %value
}
