// The loop reads one coefficient past the end of a constant array, and multiplies it by zero.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: in i32[5] = [1, 1, 1, 1, 0]
// BUFFER: out i32[1]
// LAUNCH: weigh<<<1, 1>>>(in, out, 4)
// EXPECT: out = 10

__constant__ int weights[4] = {1, 2, 3, 4};

extern "C" __global__ void weigh(const int *in, int *out, int n) {
  int sum = 0;
#ifdef FAULTY
  for (int k = 0; k <= n; k++) sum += weights[k] * in[k];
#else
  for (int k = 0; k < n; k++) sum += weights[k] * in[k];
#endif
  *out = sum;
}
