// The device module has no host function or variable, and takes the device side of a host-device function.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: host_

int host_counter = 3;
int host_next() { return ++host_counter; }

static __host__ __device__ int side() {
#ifdef __CUDA_ARCH__
  return __CUDA_ARCH__;
#else
  return host_next();
#endif
}

// CHECK-PTX-LABEL: which(
// CHECK-PTX: {{(mov|st.global)\.[ub]32 .*}}, 700;
extern "C" __global__ void which(int *out) { *out = side(); }
