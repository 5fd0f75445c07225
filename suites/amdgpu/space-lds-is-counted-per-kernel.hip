// Each kernel reserves the LDS that it uses itself, and not its neighbour's.
// MATRIX: amdgpu arch=gfx90a opt=O2
// BUDGET: small: shared = 256
// BUDGET: large: shared = 4096

template <int Count> static __device__ __forceinline__ void mirror(int *p) {
  __shared__ int tile[Count];
  tile[threadIdx.x] = p[threadIdx.x];
  __syncthreads();
  p[threadIdx.x] = tile[Count - 1 - threadIdx.x];
}

// CHECK-ISA-LABEL: {{^}}small:
// CHECK-ISA: .amdhsa_group_segment_fixed_size 256{{$}}
extern "C" __global__ void small(int *p) { mirror<64>(p); }

// CHECK-ISA-LABEL: {{^}}large:
// CHECK-ISA: .amdhsa_group_segment_fixed_size 4096{{$}}
extern "C" __global__ void large(int *p) { mirror<1024>(p); }
