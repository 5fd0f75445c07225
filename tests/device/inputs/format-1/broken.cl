// MATRIX: spirv opt=O2
// LAUNCH: k<<<1, 1>>>()

kernel void k() { undeclared(); }
