// A tiled transpose, on a grid and blocks of two dimensions.
// MATRIX: nvptx
// CHECK-PTX-DAG: %tid.y
// CHECK-PTX-DAG: %ctaid.y
// CHECK-PTX-DAG: bar.sync
// BUFFER: a f32[32 * 48] = i
// BUFFER: b f32[48 * 32]
// LAUNCH: transpose<<<(3, 2), (16, 16)>>>(a, b, 32, 48)
// EXPECT: b = a[i % 32 * 48 + i / 32]

extern "C" __global__ void transpose(const float *a, float *b, int rows, int columns) {
  __shared__ float tile[16][17];
  int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
  tile[y][x] = a[(top + y) * columns + left + x];
  __syncthreads();
  b[(left + y) * rows + top + x] = tile[x][y];
}
