// Two blocks store different values to one word.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: highest i32[1] = 0
// LAUNCH: highest_block<<<2, 1>>>(highest)
// EXPECT: highest = 2

extern "C" __global__ void highest_block(int *highest) {
  int number = blockIdx.x + 1;
#ifdef FAULTY
  *highest = number;
#else
  atomicMax(highest, number);
#endif
}
