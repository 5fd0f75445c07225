; Conversion to f16 rounds to nearest even, and so does f16 arithmetic. In IR, since clang 14 has no f16 for CUDA.
; MATRIX: nvptx
; CHECK: fptrunc float {{.*}} to half
; CHECK-PTX: cvt.rn.f16.f32
; CHECK-PTX: mul{{(.rn)?}}.f16
; BUFFER: x f32[256] = 2040 + i * 0.5
; BUFFER: narrowed f16[256]
; BUFFER: scaled f16[256]
; LAUNCH: narrow<<<1, 256>>>(x, narrowed, scaled, 0.3)
; EXPECT: narrowed = x[i]
; EXPECT: scaled = f16(x[i]) * f16(0.3)

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @narrow(float* %x, half* %narrowed, half* %scaled, half %factor) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x.i = getelementptr float, float* %x, i32 %i
  %narrowed.i = getelementptr half, half* %narrowed, i32 %i
  %scaled.i = getelementptr half, half* %scaled, i32 %i
  %single = load float, float* %x.i
  %value = fptrunc float %single to half
  store half %value, half* %narrowed.i
  %product = fmul half %value, %factor
  store half %product, half* %scaled.i
  ret void
}
