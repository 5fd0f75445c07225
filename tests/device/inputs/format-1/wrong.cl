// MATRIX: spirv
// XFAIL: device && O0
// BUFFER: x i16[2]
// LAUNCH: k<<<1, 1>>>(x)
// EXPECT: x = 7

kernel void k(global short *x) { x[0] = 7; }
