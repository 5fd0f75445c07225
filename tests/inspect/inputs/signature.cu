#define __global__ __attribute__((global))
#define __device__ __attribute__((device))

struct Mixed { char c; double d; short s[3]; };
extern __attribute__((shared)) float dynamic[];
__device__ int counter = 3;

extern "C" __global__ void mixed(float *out, int n, Mixed m, bool b, double d, short s, float f) {
  *out = dynamic[n] + m.d + b + d + s + f + counter;
}

__global__ void runtime_set_profiler(void **runtime, void *profiler) { *runtime = profiler; }
