// Each thread sorts an array of its own, in loops that diverge.
// MATRIX: nvptx
// CHECK: alloca [8 x i32]
// CHECK-PTX: .local {{.*}}__local_depot
// BUFFER: x i32[512] = (i * 5 + i / 8) % 8 + i / 8 * 8
// LAUNCH: sort<<<1, 64>>>(x, 8)
// EXPECT: x = i

extern "C" __global__ void sort(int *x, int count) {
  int sorted[8], *own = x + threadIdx.x * count;
  for (int next = 0; next < count; next++) {
    int at = next;
    for (; at > 0 && sorted[at - 1] > own[next]; at--) sorted[at] = sorted[at - 1];
    sorted[at] = own[next];
  }
  for (int at = 0; at < count; at++) own[at] = sorted[at];
}
