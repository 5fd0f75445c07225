// Lanes recurse to different depths, with local arrays and a block from the heap.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// BUFFER: out i32[40]
// LAUNCH: triangles<<<1, 40>>>(out)
// EXPECT: out = i * (i + 1) / 2

__attribute__((noinline)) __device__ int sum_to(const int *n) {
  int below[2] = {*n - 1, *n};
  return *n == 0 ? 0 : sum_to(below) + below[1];
}

extern "C" __global__ void triangles(int *out) {
  int *own = (int *)malloc(sizeof(int));
  *own = threadIdx.x;
  out[threadIdx.x] = sum_to(own);
  free(own);
}
