// __reduce_add_sync takes the mask first, and its instruction takes the value first.
// MATRIX: cuda arch=sm_80 opt=O2
// MATRIX: nvcc arch=sm_80
// Up to 20.1.0 clang passes them on unswapped: the PTX assembles, and the GPU stops at an illegal instruction.
// The header of 20.1.8 is right.
// XFAIL: cuda && !llvm20+

// CHECK-PTX-DAG: ld.param.{{.}}32 [[MASK=%*]], [sum_warp_param_0];
// CHECK-PTX-DAG: ld.global.{{.}}32 [[VALUE=%*]],
// CHECK-PTX: redux.sync.add.{{.}}32 [[%*]], [[VALUE]], [[MASK]];
// BUFFER: x i32[64] = 3 * i - 20
// LAUNCH: sum_warp<<<1, 64>>>(0xffffffff, x)
// EXPECT: x = sum(k in 0..32, x[i / 32 * 32 + k])

extern "C" __global__ void sum_warp(unsigned mask, int *x) { x[threadIdx.x] = __reduce_add_sync(mask, x[threadIdx.x]); }
