// Flushing subnormals sets the kernel's mode for f32, and leaves f16 and f64 alone.
// MATRIX: amdgpu arch=gfx90a opt=O2
// FLAGS: -fgpu-flush-denormals-to-zero

// CHECK-ISA-LABEL: .amdhsa_kernel halve
// CHECK-ISA: .amdhsa_float_denorm_mode_32 0{{$}}
// CHECK-ISA-NEXT: .amdhsa_float_denorm_mode_16_64 3{{$}}
extern "C" __global__ void halve(float *p) { *p *= 0.5f; }
