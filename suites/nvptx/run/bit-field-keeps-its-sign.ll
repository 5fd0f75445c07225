; A mask that reaches past the top of an arithmetic shift takes copies of the sign, which bfe.u would make zeros.
; MATRIX: nvptx opt=O2
; LLVM 14 selects bfe.u64 here.
; XFAIL: llvm14 && (emulate || device)
; BUFFER: x i64[1] = -1
; LAUNCH: field<<<1, 1>>>(x)
; EXPECT: x = 7
; CHECK: store i64


define ptx_kernel void @field(i64* %x) {
  %value = load i64, i64* %x
  %sign = ashr i64 %value, 63
  %field = and i64 %sign, 7
  store i64 %field, i64* %x
  ret void
}
