// A struct passed by value has the host's size, alignment and padding.
// MATRIX: nvptx arch=sm_70 opt=O2

struct Padded { char tag; double weight; short count; };

// CHECK-PTX-LABEL: .entry unpack(
// CHECK-PTX-NEXT: .param .align 8 .b8 unpack_param_0[24],
// CHECK-PTX-DAG: ld.param.{{.}}64 [[WEIGHT=%*]], [unpack_param_0+8];
// CHECK-PTX-DAG: ld.param.{{.}}16 [[COUNT=%*]], [unpack_param_0+16];
// CHECK-PTX-DAG: st.global.{{.}}64 [[[%*]]], [[WEIGHT]];
// CHECK-PTX-DAG: st.global.{{.}}16 [[[%*]]], [[COUNT]];
extern "C" __global__ void unpack(Padded in, double *weight, short *count) {
  *weight = in.weight;
  *count = in.count;
}
