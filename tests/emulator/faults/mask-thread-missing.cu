// Lane 16 takes part in a vote whose mask names only lanes 0 to 15.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out u32[32] = 0
// LAUNCH: vote_odd<<<1, 32>>>(out, 0xffff, 16)
// EXPECT: out[0..16] = 0xaaaa

extern "C" __global__ void vote_odd(unsigned *out, unsigned mask, int n) {
  int t = threadIdx.x;
#ifdef FAULTY
  if (t <= n) out[t] = __ballot_sync(mask, t % 2);
#else
  if (t < n) out[t] = __ballot_sync(mask, t % 2);
#endif
}
