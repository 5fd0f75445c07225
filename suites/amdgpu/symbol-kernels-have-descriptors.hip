// Each kernel is exported under the host's name for it, with a descriptor that the metadata points to.
// MATRIX: amdgpu arch=gfx90a opt=O2
// EXPORTS: _ZN4blas5scaleEPfi

// CHECK-ISA: .protected [[SCALE=@blas::scale(float*, int)]]
// CHECK-ISA: .globl [[SCALE]]
// CHECK-ISA: .amdhsa_kernel [[SCALE]]
// CHECK-ISA: .name: [[SCALE]]
// CHECK-ISA: .symbol: _ZN4blas5scaleEPfi.kd
namespace blas {
__global__ void scale(float *, int) {}
}
