// A pitch in bytes is taken for one in elements, so a write lands far beyond the buffer and its guard.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: rows i32[2 * 4096] = 0
// LAUNCH: clear_second_row<<<1, 32>>>(rows, 4 * 4096)
// EXPECT: rows = 0

extern "C" __global__ void clear_second_row(int *rows, int pitch) {
#ifdef FAULTY
  int *row = rows + pitch;
#else
  int *row = (int *)((char *)rows + pitch);
#endif
  row[threadIdx.x] = 0;
}
