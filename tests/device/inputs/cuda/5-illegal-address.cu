// MATRIX: nvptx
// LAUNCH: stray<<<1, 1>>>(null)

extern "C" __global__ void stray(int *x) { x[4] = 1; }
