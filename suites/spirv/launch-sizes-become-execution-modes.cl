// A required or hinted work-group size is an execution mode of that kernel alone.
// MATRIX: spirv opt=O2

// CHECK-SPV-DAG: OpEntryPoint Kernel [[REQUIRED=%*]] "required"
// CHECK-SPV-DAG: OpEntryPoint Kernel [[HINTED=%*]] "hinted"
// CHECK-SPV-DAG: OpExecutionMode [[REQUIRED]] LocalSize 8 4 2{{$}}
// CHECK-SPV-DAG: OpExecutionMode [[HINTED]] LocalSizeHint 64 1 1{{$}}
// CHECK-SPV-NEVER: OpExecutionMode [[HINTED]] LocalSize{{ }}
kernel __attribute__((reqd_work_group_size(8, 4, 2))) void required(void) {}
kernel __attribute__((work_group_size_hint(64, 1, 1))) void hinted(void) {}
