; A ballot of a comparison is that comparison's lane mask, with no round trip through a vector register.
; MATRIX: amdgpu arch=gfx1030 opt=O2
; CHECK-ISA-NEVER: v_cndmask

declare i32 @llvm.amdgcn.ballot.i32(i1)

; CHECK-ISA-LABEL: {{^}}below:
; CHECK-ISA: v_cmp_lt_i32_e{{32|64}} [[LANES:s[0-9]+|vcc_lo]], v0, v1
; CHECK-ISA: v_mov_b32_e32 v0, [[LANES]]{{$}}
define i32 @below(i32 %a, i32 %b) {
  %vote = icmp slt i32 %a, %b
  %lanes = call i32 @llvm.amdgcn.ballot.i32(i1 %vote)
  ret i32 %lanes
}
