// Half a warp shuffles down, and its upper lanes store what they read from lanes outside the mask.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[16]
// LAUNCH: shift_down<<<1, 32>>>(out, 0xffff, 8)
// EXPECT: out[0..8] = i + 8

extern "C" __global__ void shift_down(int *out, unsigned mask, int distance) {
  int t = threadIdx.x;
  if (!(mask >> t & 1)) return;
#ifdef FAULTY
  out[t] = __shfl_down_sync(mask, t, distance);
#else
  out[t] = __shfl_down_sync(mask, t, distance, 16);
#endif
}
