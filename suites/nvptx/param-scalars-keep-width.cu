// Each scalar kernel parameter keeps its place and width, since the host packs the launch buffer by them.
// MATRIX: nvptx arch=sm_70 opt=O0,O2

// CHECK-PTX-LABEL: .entry scalars(
// CHECK-PTX-NEXT: .param .{{[usb]}}8 scalars_param_0,
// CHECK-PTX-NEXT: .param .{{[usb]}}16 scalars_param_1,
// CHECK-PTX-NEXT: .param .{{[usb]}}32 scalars_param_2,
// CHECK-PTX-NEXT: .param .{{[usb]}}64 scalars_param_3,
// CHECK-PTX-NEXT: .param .{{[fb]}}32 scalars_param_4,
// CHECK-PTX-NEXT: .param .{{[fb]}}64 scalars_param_5,
// CHECK-PTX-NEXT: .param .{{[usb]}}8 scalars_param_6{{$}}
extern "C" __global__ void scalars(char, short, int, long long, float, double, bool) {}
