// Each block updates its words in place while the other block reads them.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: words i32[64] = i + 1
// BUFFER: copy i32[64] = i + 1
// LAUNCH: pair_up<<<2, 32>>>(words, copy, 32)
// EXPECT: words = (i + 1) | ((i ^ 32) + 1) << 8

extern "C" __global__ void pair_up(int *words, const int *copy, int distance) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FAULTY
  int other = words[i ^ distance];
#else
  int other = copy[i ^ distance];
#endif
  words[i] |= (other & 0xff) << 8;
}
