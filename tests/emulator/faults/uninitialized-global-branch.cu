// One launch writes only the marks that are set, and the next branches on all of them.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: marks i32[32]
// BUFFER: out i32[32] = 0
// LAUNCH: mark_odd<<<1, 32>>>(marks)
// LAUNCH: keep_marked<<<1, 32>>>(marks, out)
// EXPECT: out = i % 2 * i

extern "C" __global__ void mark_odd(int *marks) {
  int t = threadIdx.x;
#ifdef FAULTY
  if (t % 2) marks[t] = 1;
#else
  marks[t] = t % 2;
#endif
}

extern "C" __global__ void keep_marked(const int *marks, int *out) {
  int t = threadIdx.x;
  if (marks[t] == 1) out[t] = t;
}
