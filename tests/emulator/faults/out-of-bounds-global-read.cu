// The last thread reads the element just past the end of `in`.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: in i32[64] = i
// BUFFER: out i32[64]
// LAUNCH: larger_neighbour<<<1, 64>>>(in, out, 64)
// EXPECT: out = min(i + 1, 63)

extern "C" __global__ void larger_neighbour(const int *in, int *out, int n) {
  int t = threadIdx.x;
#ifdef FAULTY
  int next = in[t + 1];
#else
  int next = in[t + 1 < n ? t + 1 : t];
#endif
  out[t] = next > in[t] ? next : in[t];
}
