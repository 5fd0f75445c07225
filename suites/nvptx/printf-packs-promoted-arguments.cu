// printf becomes vprintf, with its arguments promoted and packed at their natural alignment.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX: .extern .func (.param .b32 func_retval0) vprintf
// CHECK-PTX-LABEL: .entry report(
// CHECK-PTX-DAG: ld.param{{.*}} [[COUNT=%*]], [report_param_0];
// CHECK-PTX-DAG: ld.param{{.*}} [[MEAN=%*]], [report_param_1];
// CHECK-PTX-DAG: cvt.f64.f32 [[PROMOTED=%*]], [[MEAN]];
// CHECK-PTX-DAG: st.local.{{.}}32 [[[PACK=%*]]], [[COUNT]];
// CHECK-PTX-DAG: st.local.{{.}}64 [[[PACK]]+8], [[PROMOTED]];
// CHECK-PTX: call.uni (retval0),{{[[:space:]]+}}vprintf,
extern "C" __global__ void report(int count, float mean) { printf("%d %f\n", count, mean); }
