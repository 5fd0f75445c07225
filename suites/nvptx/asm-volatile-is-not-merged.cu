// Two identical volatile statements both run, in order, while an unused plain one is removed.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: %smid

// CHECK-PTX-LABEL: elapsed(
// CHECK-PTX: mov.u32 [[START=%*]], %clock;
// CHECK-PTX: mov.u32 [[END=%*]], %clock;
// CHECK-PTX: sub.s32 [[TICKS=%*]], [[END]], [[START]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[TICKS]];
extern "C" __device__ unsigned elapsed() {
  unsigned start, end, unused;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(start));
  asm("mov.u32 %0, %%smid;" : "=r"(unused));
  asm volatile("mov.u32 %0, %%clock;" : "=r"(end));
  return end - start;
}
