// Every thread stores the same value, and reads it back with no barrier.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// BUFFER: flag i32[1] = 0
// BUFFER: out i32[192]
// LAUNCH: agree<<<2, 96>>>(flag, out, 5)
// EXPECT: out = 5

extern "C" __global__ void agree(int *flag, int *out, int value) {
  *flag = value;
  asm volatile("" ::: "memory");
  out[blockIdx.x * blockDim.x + threadIdx.x] = *flag;
}
