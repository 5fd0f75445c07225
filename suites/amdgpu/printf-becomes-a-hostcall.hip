// printf becomes a chain of hostcalls, each passing on the message, with a float promoted and the last one marked.
// MATRIX: amdgpu arch=gfx90a opt=O2
// WAIVE: undefined because ROCm's device library defines the hostcalls

// CHECK-LABEL: define {{.*}} @report(
// CHECK-DAG: [[PROMOTED=%*]] = fpext {{.*}}float %mean to double
// CHECK-DAG: [[BEGUN=%*]] = {{.*}}call i64 @__ockl_printf_begin(i64 0)
// CHECK: [[FORMAT=%*]] = {{.*}}call i64 @__ockl_printf_append_string_n(i64 [[BEGUN]], {{.*}}, i32 0)
// CHECK: [[BITS=%*]] = bitcast double [[PROMOTED]] to i64
// CHECK: call i64 @__ockl_printf_append_args(i64 [[FORMAT]], i32 1, i64 [[BITS]], {{.*}}, i32 1)
extern "C" __global__ void report(float mean) { printf("%f\n", mean); }
