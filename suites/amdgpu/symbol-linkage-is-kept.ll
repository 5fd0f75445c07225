; External, weak and internal functions are global, weak and unmarked.
; MATRIX: amdgpu arch=gfx90a opt=O0
; EXPORTS: shown
; CHECK-ISA-NEVER: {{\.(globl|weak) unlisted}}

; CHECK-ISA-DAG: .type unlisted,@function
define internal void @unlisted() noinline {
  fence seq_cst
  ret void
}

; CHECK-ISA-DAG: .weak replaceable
define weak void @replaceable() { ret void }

; CHECK-ISA-DAG: .globl shown
; CHECK-ISA-DAG: s_add_u32 [[LOW:s[0-9]+]], [[LOW]], unlisted@rel32@lo+4
define void @shown() {
  call void @unlisted()
  ret void
}
