// Several blocks add to one word with atomics whose scope is a block.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: count u32[1] = 0
// LAUNCH: count_threads<<<4, 32>>>(count)
// EXPECT: count = 128

extern "C" __global__ void count_threads(unsigned *count) {
  unsigned old;
#ifdef FAULTY
  asm volatile("atom.cta.add.u32 %0, [%1], 1;" : "=r"(old) : "l"(count) : "memory");
#else
  asm volatile("atom.gpu.add.u32 %0, [%1], 1;" : "=r"(old) : "l"(count) : "memory");
#endif
}
