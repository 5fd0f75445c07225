// The host may overwrite a __constant__ variable, so it is loaded from constant space and never folded.
// MATRIX: nvptx arch=sm_70 opt=O2
// EXPORTS: gain

// CHECK-PTX: .visible .const .align 4 .{{.}}32 gain = 17;
__constant__ int gain = 17;

// CHECK-PTX-LABEL: read_gain(
// CHECK-PTX: ld.const.{{.}}32 [[GAIN=%*]], [gain];
// CHECK-PTX: st.global.{{.}}32 [[[%*]]], [[GAIN]];
extern "C" __global__ void read_gain(int *out) { *out = gain; }
