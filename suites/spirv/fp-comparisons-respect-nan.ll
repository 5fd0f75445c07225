; Ordered and unordered comparisons, which differ only on NaN, keep their own opcodes.
; MATRIX: spirv opt=O2
target triple = "spirv64-unknown-unknown"

; CHECK-SPV-LABEL: %ordered = OpFunction
; CHECK-SPV-NEXT: [[A=%*]] = OpFunctionParameter
; CHECK-SPV-NEXT: [[B=%*]] = OpFunctionParameter
; CHECK-SPV: [[RESULT=%*]] = OpFOrdLessThan %bool [[A]] [[B]]
; CHECK-SPV: OpReturnValue [[RESULT]]
define spir_func i1 @ordered(float %a, float %b) {
  %result = fcmp olt float %a, %b
  ret i1 %result
}

; CHECK-SPV-LABEL: %unordered = OpFunction
; CHECK-SPV-NEXT: [[A=%*]] = OpFunctionParameter
; CHECK-SPV-NEXT: [[B=%*]] = OpFunctionParameter
; CHECK-SPV: [[RESULT=%*]] = OpFUnordLessThan %bool [[A]] [[B]]
; CHECK-SPV: OpReturnValue [[RESULT]]
define spir_func i1 @unordered(float %a, float %b) {
  %result = fcmp ult float %a, %b
  ret i1 %result
}
