; PTX names cannot hold a dot, so an internal symbol with one is renamed, at its definition and its uses alike.
; MATRIX: nvptx arch=sm_70 opt=O0
; CHECK-PTX-NEVER: table.1

; CHECK-PTX: .global .align 4 .u32 [[NAME:table[_$]+1]] = 5;
@table.1 = internal addrspace(1) global i32 5

; CHECK-PTX-LABEL: fetch(
; CHECK-PTX: ld.global.{{.}}32 [[VALUE=%*]], [[[NAME]]];
; CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[VALUE]];
define i32 @fetch() {
  %value = load i32, i32 addrspace(1)* @table.1
  ret i32 %value
}
