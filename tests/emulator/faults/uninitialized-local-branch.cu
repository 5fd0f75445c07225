// A branch tests an element of a local array that the loop before it stopped short of.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[32] = 0
// LAUNCH: find<<<1, 32>>>(out, 16, 15, 1000)
// EXPECT: out = 0

extern "C" __global__ void find(int *out, int n, int at, int wanted) {
  int t = threadIdx.x;
  int values[16];
#ifdef FAULTY
  for (int k = 0; k < n - 1; k++) values[k] = t + k;
#else
  for (int k = 0; k < n; k++) values[k] = t + k;
#endif
  if (values[at] == wanted) out[t] = 1;
}
