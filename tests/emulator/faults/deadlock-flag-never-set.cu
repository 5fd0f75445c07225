// One warp spins on a flag, and the other sets the flag next to it.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: flags i32[2] = 0
// BUFFER: out i32[1]
// LAUNCH: wait_for_flag<<<1, 64>>>(flags, out, 0)
// EXPECT: out = 1

extern "C" __global__ void wait_for_flag(volatile int *flags, int *out, int which) {
#ifdef FAULTY
  if (threadIdx.x == 32) flags[which + 1] = 1;
#else
  if (threadIdx.x == 32) flags[which] = 1;
#endif
  if (threadIdx.x != 0) return;
  while (flags[which] == 0) {
  }
  *out = 1;
}
