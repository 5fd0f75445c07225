// Shuffles up, down and by index keep within segments of eight lanes.
// MATRIX: nvptx
// CHECK-PTX: shfl.sync.up.b32
// CHECK-PTX: shfl.sync.down.b32
// CHECK-PTX: shfl.sync.idx.b32
// BUFFER: up i32[32]
// BUFFER: down i32[32]
// BUFFER: picked i32[32]
// LAUNCH: shuffle<<<1, 32>>>(up, down, picked)
// EXPECT: up = 100 + (i % 8 < 3 ? i : i - 3)
// EXPECT: down = 100 + (i % 8 > 5 ? i : i + 2)
// EXPECT: picked = 100 + i / 8 * 8 + 5

extern "C" __global__ void shuffle(int *up, int *down, int *picked) {
  int lane = threadIdx.x, own = 100 + lane;
  up[lane] = __shfl_up_sync(~0u, own, 3, 8);
  down[lane] = __shfl_down_sync(~0u, own, 2, 8);
  picked[lane] = __shfl_sync(~0u, own, 5, 8);
}
