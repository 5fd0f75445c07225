// A release fence on global memory has device scope (1) and the semantics Release | CrossWorkgroupMemory (0x204).
// MATRIX: spirv opt=O2
// FLAGS: -cl-std=CL2.0

// CHECK-SPV-LABEL: %publish = OpFunction
// CHECK-SPV: OpMemoryBarrier %uint_1 %uint_516{{$}}
void publish(void) { atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device); }
