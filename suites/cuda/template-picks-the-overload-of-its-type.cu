// In a kernel template, floor is the overload for the template's own type, and converts to no other.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// AXIS: T=float,double
// FLAGS: -DREAL={T}
// CHECK-IR-CUDA: store [[T]]
// CHECK-PTX-FLOAT: .entry _Z10round_downIfEvPT_(
// CHECK-PTX-FLOAT: cvt.rmi.f32.f32
// CHECK-PTX-FLOAT-NEVER: .f64
// CHECK-PTX-DOUBLE: .entry _Z10round_downIdEvPT_(
// CHECK-PTX-DOUBLE: cvt.rmi.f64.f64
// CHECK-PTX-DOUBLE-NEVER: .f32
// BUFFER-FLOAT: x f32[64] = i / 4.0 - 7.125
// BUFFER-DOUBLE: x f64[64] = (1 << 40) + i / 4.0
// LAUNCH: round_down<{T}><<<1, 64>>>(x)
// EXPECT: x = floor(x[i])

template <typename Real> __global__ void round_down(Real *x) { x[threadIdx.x] = floor(x[threadIdx.x]); }

template __global__ void round_down<REAL>(REAL *);
