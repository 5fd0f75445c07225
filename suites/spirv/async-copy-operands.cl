// A strided copy takes destination, source, count and stride, and is then awaited by the work-group.
// MATRIX: spirv opt=O2

// CHECK-SPV-LABEL: %fetch = OpFunction
// CHECK-SPV-NEXT: [[TO=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[FROM=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[COUNT=%*]] = OpFunctionParameter
// CHECK-SPV-NEXT: [[STRIDE=%*]] = OpFunctionParameter
// CHECK-SPV: [[EVENT=%*]] = OpGroupAsyncCopy [[%*]] %uint_2 [[TO]] [[FROM]] [[COUNT]] [[STRIDE]]
// CHECK-SPV: OpStore [[%*]] [[EVENT]]
// CHECK-SPV: OpGroupWaitEvents %uint_2 %uint_1
void fetch(local float *to, global const float *from, size_t count, size_t stride) {
  event_t done = async_work_group_strided_copy(to, from, count, stride, 0);
  wait_group_events(1, &done);
}
