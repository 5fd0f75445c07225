// An over-aligned struct parameter is padded and aligned as declared, wherever it stands in the list.
// MATRIX: nvptx arch=sm_70 opt=O2

struct __align__(32) Wide { int value; };

// CHECK-PTX-LABEL: .entry aligned(
// CHECK-PTX-NEXT: .param .{{.}}8 aligned_param_0,
// CHECK-PTX-NEXT: .param .align 32 .b8 aligned_param_1[32],
// CHECK-PTX: ld.param.{{.}}32 [[VALUE=%*]], [aligned_param_1];
// CHECK-PTX: st.global.{{.}}32 [[[%*]]], [[VALUE]];
extern "C" __global__ void aligned(char, Wide in, int *out) { *out = in.value; }
