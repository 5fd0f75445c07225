// Inline assembly gets each operand in its numbered place, as a register of the constraint's width or an immediate.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: widen(
// CHECK-PTX-DAG: ld.param{{.*}} [[A=%*]], [widen_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[SUM=%*]], [widen_param_1];
// CHECK-PTX: mad.wide.s32 [[RESULT=%rd*]], [[A]], 12, [[SUM]];
// CHECK-PTX: st.param{{.*}} [func_retval0{{(\+0)?}}], [[RESULT]];
extern "C" __device__ long long widen(int a, long long sum) {
  long long result;
  asm("mad.wide.s32 %0, %2, %3, %1;" : "=l"(result) : "l"(sum), "r"(a), "n"(3 * 4));
  return result;
}
