// Only data that the kernel cannot write may go through the non-coherent cache.
// MATRIX: nvptx arch=sm_70 opt=O2

// CHECK-PTX-LABEL: unaliased(
// CHECK-PTX: ld.global.nc.{{.}}32 [[VALUE=%*]], [[[%*]]];
// CHECK-PTX: st.global.{{.}}32 [[[%*]]], [[VALUE]];
extern "C" __global__ void unaliased(float *__restrict__ out, const float *__restrict__ in) { *out = *in; }

// CHECK-PTX-LABEL: aliased(
// CHECK-PTX-NOT: .nc
// CHECK-PTX: ld.global.{{.}}32 [[VALUE=%*]], [[[%*]]];
// CHECK-PTX: st.global.{{.}}32 [[[%*]]], [[VALUE]];
extern "C" __global__ void aliased(float *out, const float *in) { *out = *in; }
