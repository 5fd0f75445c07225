// A ballot gives each chosen lane its place, and must not sink into the branch that uses it.
// MATRIX: nvptx
// CHECK-PTX: vote.sync.ballot.b32
// CHECK-PTX: popc.b32
// BUFFER: chosen i32[32] = -1
// BUFFER: ballots u32[32]
// LAUNCH: compact<<<1, 32>>>(chosen, ballots, 3)
// EXPECT: chosen[0..11] = 3 * i
// EXPECT: chosen[11..32] = -1
// EXPECT: ballots = 0x49249249

extern "C" __global__ void compact(int *chosen, unsigned *ballots, unsigned every) {
  unsigned lane = threadIdx.x;
  unsigned ballot = __ballot_sync(~0u, lane % every == 0);
  if (lane % every == 0) chosen[__popc(ballot & ((1u << lane) - 1))] = lane;
  ballots[lane] = ballot;
}
