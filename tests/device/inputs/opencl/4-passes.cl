// MATRIX: spirv
// BUFFER: x i32[4] = i
// LAUNCH: add<<<1, 4>>>(x, 4)
// EXPECT: x = i + 4

kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }
