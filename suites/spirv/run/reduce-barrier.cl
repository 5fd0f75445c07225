// A tree reduction in local memory that the launch sizes: once for each group, then over the groups' sums.
// MATRIX: spirv
// CHECK: call {{.*}} @_Z7barrierj
// CHECK-SPV: OpTypePointer Workgroup
// CHECK-SPV: OpControlBarrier
// BUFFER: x i32[1024] = i * 7 % 101 - 50
// BUFFER: sums i32[16]
// BUFFER: total i32[1]
// LAUNCH: reduce<<<16, 64>>>(x, sums, shared(64 * 4))
// EXPECT: sums = sum(k in 0..64, x[64 * i + k])
// LAUNCH: reduce<<<1, 16>>>(sums, total, shared(16 * 4))
// EXPECT: total = sum(k in 0..1024, x[k])

kernel void reduce(global const int *x, global int *sums, local int *partial) {
  uint lane = get_local_id(0);
  partial[lane] = x[get_global_id(0)];
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < stride) partial[lane] += partial[lane + stride];
  }
  if (lane == 0) sums[get_group_id(0)] = partial[0];
}
