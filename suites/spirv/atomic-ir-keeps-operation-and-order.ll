; An atomicrmw keeps its operation and operands, and its ordering becomes the semantics (8 is acquire-release).
; MATRIX: spirv opt=O2
target triple = "spirv64-unknown-unknown"

; CHECK-SPV-LABEL: %lower = OpFunction
; CHECK-SPV-NEXT: [[P=%*]] = OpFunctionParameter
; CHECK-SPV-NEXT: [[V=%*]] = OpFunctionParameter
; CHECK-SPV: [[OLD=%*]] = OpAtomicUMin %uint [[P]] [[%*]] %uint_{{8|520}} [[V]]
; CHECK-SPV: OpReturnValue [[OLD]]
define spir_func i32 @lower(i32 addrspace(1)* %p, i32 %v) {
  %old = atomicrmw umin i32 addrspace(1)* %p, i32 %v acq_rel
  ret i32 %old
}
