// A position in a local ring is not wrapped, and leaves the whole frame: PTX marks no bounds within one.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[32]
// LAUNCH: read_ring<<<1, 32>>>(out, 3, 67, 0)
// EXPECT: out = i + 3

extern "C" __global__ void read_ring(int *out, int head, int tail, int weight) {
  int t = threadIdx.x;
  int ring[16];
  for (int k = 0; k < 16; k++) ring[k] = t + k;
#ifdef FAULTY
  int last = ring[tail];
#else
  int last = ring[tail & 15];
#endif
  out[t] = ring[head] + weight * last;
}
