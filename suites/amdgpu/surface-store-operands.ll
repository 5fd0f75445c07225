; An image store takes the texel, then the coordinate, then the image, and writes the channels of its mask.
; MATRIX: amdgpu arch=gfx1030 opt=O2

declare void @llvm.amdgcn.image.store.1d.f32.i32(float, i32, i32, <8 x i32>, i32, i32)

; CHECK-ISA-LABEL: {{^}}paint:
; CHECK-ISA-DAG: s_load_dwordx8 [[IMAGE:s\[[0-9:]+\]]],
; CHECK-ISA-DAG: v_mov_b32_e32 [[TEXEL:v[0-9]+]], 0.5
; CHECK-ISA-DAG: v_mov_b32_e32 [[X:v[0-9]+]], 0x11170{{$}}
; CHECK-ISA: image_store [[TEXEL]], [[X]], [[IMAGE]] dmask:0x2 dim:SQ_RSRC_IMG_1D unorm{{$}}
define amdgpu_kernel void @paint(<8 x i32> %image) {
  call void @llvm.amdgcn.image.store.1d.f32.i32(float 0.5, i32 2, i32 70000, <8 x i32> %image, i32 0, i32 0)
  ret void
}
