// One kernel for each thing that the prelude supplies.
#ifdef VENDOR_HIP
#include <hip/hip_runtime.h>
#endif

#define KERNEL(name, type, value) \
  extern "C" __global__ void name(type *p, type *out, type a, type b) { *out = value; }

#define INTEGER_ATOMICS(suffix, type)                 \
  KERNEL(add_##suffix, type, atomicAdd(p, a))         \
  KERNEL(and_##suffix, type, atomicAnd(p, a))         \
  KERNEL(or_##suffix, type, atomicOr(p, a))           \
  KERNEL(xor_##suffix, type, atomicXor(p, a))         \
  KERNEL(exchange_##suffix, type, atomicExch(p, a))   \
  KERNEL(min_##suffix, type, atomicMin(p, a))         \
  KERNEL(max_##suffix, type, atomicMax(p, a))         \
  KERNEL(swap_##suffix, type, atomicCAS(p, a, b))
INTEGER_ATOMICS(i32, int)
INTEGER_ATOMICS(u32, unsigned)
INTEGER_ATOMICS(u64, unsigned long long)
KERNEL(sub_i32, int, atomicSub(p, a))
KERNEL(sub_u32, unsigned, atomicSub(p, a))
KERNEL(add_f32, float, atomicAdd(p, a))
KERNEL(add_f64, double, atomicAdd(p, a))
KERNEL(exchange_f32, float, atomicExch(p, a))

KERNEL(population, int, __popc(a))
KERNEL(leading_zeros, int, __clz(a))
KERNEL(first_set, int, __ffs(a))
KERNEL(reversed, unsigned, __brev(a))
KERNEL(to_float, float, __int_as_float(*(int *)p))
KERNEL(to_int, int, __float_as_int(*(float *)p))

KERNEL(barrier, int, (*p = a, __syncthreads(), p[1]))
KERNEL(fence_block, int, (*p = a, __threadfence_block(), p[1]))
KERNEL(fence_device, int, (*p = a, __threadfence(), p[1]))
KERNEL(fence_system, int, (*p = a, __threadfence_system(), p[1]))

KERNEL(thread_x, unsigned, threadIdx.x)
KERNEL(thread_z, unsigned, threadIdx.z)
KERNEL(block_y, unsigned, blockIdx.y)
KERNEL(block_size, unsigned, blockDim.x)
KERNEL(grid_size, unsigned, gridDim.x)
KERNEL(warp_size, int, warpSize)

#define LAYOUT(type) KERNEL(layout_##type, int, sizeof(type) * 100 + alignof(type))
#define LAYOUTS(base) LAYOUT(base##2) LAYOUT(base##3) LAYOUT(base##4)
LAYOUTS(int)
LAYOUTS(uint)
LAYOUTS(float)
LAYOUTS(double)

extern "C" __global__ void __launch_bounds__(128) bounded(int *out) { *out = threadIdx.x; }

#ifndef __HIP__
KERNEL(warp_barrier, int, (*p = a, __syncwarp(b), p[1]))
KERNEL(ballot, unsigned, __ballot_sync(a, b))
KERNEL(vote_all, int, __all_sync(a, b))
KERNEL(vote_any, int, __any_sync(a, b))
#define SHUFFLES(suffix, type)                                  \
  KERNEL(index_##suffix, type, __shfl_sync(~0u, a, 3))          \
  KERNEL(up_##suffix, type, __shfl_up_sync(~0u, a, 1, 16))      \
  KERNEL(down_##suffix, type, __shfl_down_sync(0xffu, a, 2, 8)) \
  KERNEL(butterfly_##suffix, type, __shfl_xor_sync(~0u, a, 4))
SHUFFLES(i32, int)
SHUFFLES(u32, unsigned)
SHUFFLES(f32, float)
#endif
