// Each coordinate reads its own axis.
// MATRIX: spirv
// CHECK-SPV-DAG: BuiltIn GlobalInvocationId
// CHECK-SPV-DAG: BuiltIn NumWorkgroups
// BUFFER: out i32[10 * 9 * 8]
// LAUNCH: locate<<<(2, 3, 4), (5, 3, 2)>>>(out)
// EXPECT: out = 4000000 + i / 90 * 10000 + i / 10 % 9 * 100 + i % 10

kernel void locate(global int *out) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  out[(z * get_global_size(1) + y) * get_global_size(0) + x] = get_num_groups(2) * 1000000 + z * 10000 + y * 100 + x;
}
