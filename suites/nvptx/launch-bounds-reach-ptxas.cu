// Launch bounds become directives of that kernel alone.
// MATRIX: nvptx arch=sm_70 opt=O0,O2

// CHECK-PTX-LABEL: .entry bounded(
// CHECK-PTX: .maxntid 128{{(, 1, 1)?$}}
// CHECK-PTX-NEXT: .minnctapersm 4{{$}}
extern "C" __global__ void __launch_bounds__(128, 4) bounded() {}

// CHECK-PTX-LABEL: .entry unbounded(
// CHECK-PTX-NOT: {{\.(maxntid|minnctapersm)}}
extern "C" __global__ void unbounded() {}
