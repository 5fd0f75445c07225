// MATRIX: spirv
// BUFFER: x u64[1] = 0
// LAUNCH: dawdle<<<1, 1>>>(x, 1 << 35)

kernel void dawdle(volatile global ulong *x, ulong rounds) {
  while (*x < rounds) ++*x;
}
