// MATRIX: spirv
// LAUNCH: stray<<<1, 1>>>(null)

kernel void stray(global int *x) { x[4] = 1; }
