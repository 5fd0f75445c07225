// A register is written under a predicate, and stored whether or not that held.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: out i32[32] = 7
// LAUNCH: flag_first<<<1, 32>>>(out, 16)
// EXPECT: out = i < 16

// In PTX, because a compiler may give an unwritten C variable any value it likes.
extern "C" __global__ void flag_first(int *out, int n) {
  int t = threadIdx.x;
  int flag;
  asm volatile("{\n"
               ".reg .pred inside;\n"
               ".reg .b32 flag;\n"
#ifndef FAULTY
               "mov.b32 flag, 0;\n"
#endif
               "setp.lt.s32 inside, %1, %2;\n"
               "@inside mov.b32 flag, 1;\n"
               "mov.b32 %0, flag;\n"
               "}"
               : "=r"(flag)
               : "r"(t), "r"(n));
  out[t] = flag;
}
