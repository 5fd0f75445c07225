// Four integers are loaded as one vector, from an address that is a multiple of 4 and not of 16.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: in i32[132] = i
// BUFFER: out i32[32]
// LAUNCH: sum_fours<<<1, 32>>>(in, out, 1)
// EXPECT: out = 16 * i + 10

extern "C" __global__ void sum_fours(const int *in, int *out, int offset) {
  const int *from = in + offset + 4 * threadIdx.x;
#ifdef FAULTY
  int4 four;
  asm volatile("ld.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(four.x), "=r"(four.y), "=r"(four.z), "=r"(four.w)
               : "l"(from)
               : "memory");
#else
  int4 four = {from[0], from[1], from[2], from[3]};
#endif
  out[threadIdx.x] = four.x + four.y + four.z + four.w;
}
