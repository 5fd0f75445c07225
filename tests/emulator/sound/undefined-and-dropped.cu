// Padding, unset bit fields and unwritten lanes are copied and computed with, and then dropped.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// BUFFER: out i32[32]
// LAUNCH: drop<<<1, 32>>>(out, 20)
// EXPECT: out = i < 20 ? 3 * i + 5 : -1

struct Padded { char tag; unsigned low : 3, unset : 9; long long wide; };

__attribute__((noinline)) __device__ Padded passed_on(Padded value) { return value; }

extern "C" __global__ void drop(int *out, int count) {
  __shared__ int tile[32];
  int lane = threadIdx.x;
  if (lane < count) tile[lane] = lane;
  __syncthreads();
  Padded own;
  own.low = 5;
  own.wide = tile[lane] * 3;
  Padded copy = passed_on(own);
  int shuffled = __shfl_sync(~0u, (int)copy.wide, lane);
  out[lane] = lane < count && copy.low == 5 ? shuffled + copy.low : -1;
}
