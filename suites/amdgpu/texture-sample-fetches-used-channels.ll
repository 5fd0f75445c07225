; A sample takes coordinates, image and sampler, and fetches only the channel that is used.
; MATRIX: amdgpu arch=gfx1030 opt=O2

declare <4 x float> @llvm.amdgcn.image.sample.lz.2d.v4f32.f32(i32, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)

; CHECK-ISA-LABEL: {{^}}blue:
; CHECK-ISA-DAG: v_mov_b32_e32 v[[#X:]], 0x3dcccccd
; CHECK-ISA-DAG: v_mov_b32_e32 v[[#X+1]], 0x3e4ccccd
; CHECK-ISA: image_sample_lz [[BLUE:v[0-9]+]], v[[[#X]]:[[#X+1]]], s[[[#IMAGE:]]:
; CHECK-ISA-SAME: {{^}}[[#IMAGE+7]]], s[[[#SAMPLER:]]:
; CHECK-ISA-SAME: {{^}}[[#SAMPLER+3]]] dmask:0x4 dim:SQ_RSRC_IMG_2D{{$}}
; CHECK-ISA: s_waitcnt vmcnt(0)
; CHECK-ISA: global_store_dword v{{[0-9]+}}, [[BLUE]], s[
define amdgpu_kernel void @blue(<4 x i32> %sampler, <8 x i32> addrspace(4)* %at, float addrspace(1)* %out) {
  %image = load <8 x i32>, <8 x i32> addrspace(4)* %at
  %texel = call <4 x float> @llvm.amdgcn.image.sample.lz.2d.v4f32.f32(
      i32 15, float 0x3FB99999A0000000, float 0x3FC99999A0000000,
      <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %blue = extractelement <4 x float> %texel, i32 2
  store float %blue, float addrspace(1)* %out
  ret void
}
