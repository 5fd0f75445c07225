#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
#define CALLED __attribute__((noinline))

CALLED int forks(int n) { volatile int a[64]; a[n & 63] = n; return n ? forks(n - 1) * forks(n - 2) + a[3] : 1; }
CALLED static int leaf(int n) { volatile int a[64]; a[n & 63] = n; __builtin_amdgcn_s_sleep(1); return a[3]; }
CALLED int tail(int n) { return leaf(n + 1); }
int elsewhere(int);

kernel void recursive(global int *o, int n) { *o = forks(n); }
kernel void bounded(global int *o, int n) { *o = tail(n); }
kernel void looping(global int *o, int n) { for (int i = 0; i < n; i++) o[i] = tail(i) + leaf(o[i]); }
kernel void external(global int *o, int n) { *o = elsewhere(n); }
kernel void indirect(global int *o, long n) { *o = ((int (*)(int))n)(1); }
kernel void either(global int *o, long n) { *o = (n & 1 ? tail : (int (*)(int))n)(1); }
kernel void large(global int *o, int n) { volatile int a[5000]; a[n] = n; *o = a[3]; }
