// A block from `malloc` is read after it is freed.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[1]
// LAUNCH: use_heap<<<1, 1>>>(out, 16, 9)
// EXPECT: out = 9

extern "C" __global__ void use_heap(int *out, int n, int at) {
  volatile int *block = (volatile int *)malloc(n * sizeof(int));
  if (!block) return;
  for (int k = 0; k < n; k++) block[k] = k;
#ifdef FAULTY
  free((void *)block);
  *out = block[at];
#else
  *out = block[at];
  free((void *)block);
#endif
}
