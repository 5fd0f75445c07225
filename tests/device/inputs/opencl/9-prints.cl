// MATRIX: spirv
// BUFFER: x i32[4] = 0
// LAUNCH: chatter<<<1, 1>>>(x)
// EXPECT: x = [1, 0, 0, 9]

kernel void chatter(global int *x) {
  printf("x[0] was %d\n", x[0]);
  x[0] = 1;
}
