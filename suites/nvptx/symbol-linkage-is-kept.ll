; External, weak and internal definitions are visible, weak and unmarked.
; MATRIX: nvptx arch=sm_70 opt=O0
; EXPORTS: shown, counter

; CHECK-PTX-DAG: {{^}}.visible .global .align 4 .u32 counter = 7;
; CHECK-PTX-DAG: {{^}}.weak .global .align 4 .u32 fallback = 9;
@counter = addrspace(1) global i32 7
@fallback = weak addrspace(1) global i32 9

; CHECK-PTX: {{^}}.func hidden()
define internal void @hidden() { ret void }

; CHECK-PTX: {{^}}.weak .func replaceable()
define weak void @replaceable() { ret void }

; CHECK-PTX: {{^}}.visible .func shown()
define void @shown() {
  call void @hidden()
  ret void
}
