// Each of the twelve coordinate registers reads its own axis.
// MATRIX: nvptx
// CHECK-PTX-DAG: %tid.z
// CHECK-PTX-DAG: %ntid.z
// CHECK-PTX-DAG: %ctaid.z
// CHECK-PTX-DAG: %nctaid.z
// BUFFER: out i32[10 * 18 * 28]
// LAUNCH: locate<<<(2, 3, 4), (5, 6, 7)>>>(out)
// EXPECT: out = 4000000 + i / 180 * 10000 + i / 10 % 18 * 100 + i % 10

extern "C" __global__ void locate(int *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, width = gridDim.x * blockDim.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y, height = gridDim.y * blockDim.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  out[(z * height + y) * width + x] = gridDim.z * 1000000 + z * 10000 + y * 100 + x;
}
