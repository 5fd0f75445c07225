// A kernel's local array is one Workgroup variable of its full length, not one for each work-item.
// MATRIX: spirv opt=O2
// CHECK-SPV-NEVER: OpVariable {{.*}} Function

// CHECK-SPV: [[ARRAY=%*]] = OpTypeArray %float %{{uint|ulong}}_48{{$}}
// CHECK-SPV: [[POINTER=%*]] = OpTypePointer Workgroup [[ARRAY]]
// CHECK-SPV: OpVariable [[POINTER]] Workgroup
kernel void stage(global float *p, int to, int from) {
  local float tile[48];
  tile[to] = *p;
  barrier(CLK_LOCAL_MEM_FENCE);
  *p = tile[from];
}
