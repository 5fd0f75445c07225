// What the backends nvptx and amdgpu give a test in place of the vendors' headers.
// tests/runner/prelude.rs shows that each function compiles to the same code as theirs.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __WARPCHECK_INLINE static __device__ __inline__ __attribute__((always_inline, nodebug))

typedef __SIZE_TYPE__ size_t;

#ifdef __HIP__
#define __WARPCHECK_ALIGN_FOUR(type) 4 * sizeof(type)
#else
#define __WARPCHECK_ALIGN_FOUR(type) 16
#endif
#define __WARPCHECK_VECTORS(name, type)                           \
  struct __align__(2 * sizeof(type)) name##2 { type x, y; };      \
  struct name##3 { type x, y, z; };                               \
  struct __align__(__WARPCHECK_ALIGN_FOUR(type)) name##4 { type x, y, z, w; };
__WARPCHECK_VECTORS(int, int)
__WARPCHECK_VECTORS(uint, unsigned)
__WARPCHECK_VECTORS(float, float)
__WARPCHECK_VECTORS(double, double)

// Properties, so that `threadIdx.x` reads one register and the object itself is never emitted.
#define __WARPCHECK_AXIS(axis, value)                             \
  __declspec(property(get = __get_##axis)) unsigned axis;         \
  __WARPCHECK_INLINE unsigned __get_##axis() { return value; }
#define __WARPCHECK_COORDINATES(name, read)                       \
  struct __warpcheck_##name {                                     \
    __WARPCHECK_AXIS(x, read(x))                                  \
    __WARPCHECK_AXIS(y, read(y))                                  \
    __WARPCHECK_AXIS(z, read(z))                                  \
  };                                                              \
  static const __device__ __warpcheck_##name name __attribute__((unused)) = {};

#ifdef __HIP__

#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __WARPCHECK_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define __WARPCHECK_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define __WARPCHECK_BLOCK_SIZE(axis) __builtin_amdgcn_workgroup_size_##axis()

// From version 5 of the code object, a kernel's hidden arguments start with the grid's size in blocks.
#if __clang_major__ >= 18 && !defined(__WARPCHECK_OLD_CODE_OBJECT)
#define __WARPCHECK_GRID_SIZE(axis) ((const uint3 *)__builtin_amdgcn_implicitarg_ptr())->axis
#else
#define __WARPCHECK_GRID_SIZE(axis) __builtin_amdgcn_grid_size_##axis() / __WARPCHECK_BLOCK_SIZE(axis)
#endif

#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__) || __AMDGCN_WAVEFRONT_SIZE == 32
static constexpr int warpSize = 32;
#else
static constexpr int warpSize = 64;
#endif

__WARPCHECK_INLINE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
__WARPCHECK_INLINE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__WARPCHECK_INLINE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__WARPCHECK_INLINE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

#else

#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __WARPCHECK_THREAD(axis) __nvvm_read_ptx_sreg_tid_##axis()
#define __WARPCHECK_BLOCK(axis) __nvvm_read_ptx_sreg_ctaid_##axis()
#define __WARPCHECK_BLOCK_SIZE(axis) __nvvm_read_ptx_sreg_ntid_##axis()
#define __WARPCHECK_GRID_SIZE(axis) __nvvm_read_ptx_sreg_nctaid_##axis()

static constexpr int warpSize = 32;

// __syncthreads is built into clang.
__WARPCHECK_INLINE void __threadfence_block() { __nvvm_membar_cta(); }
__WARPCHECK_INLINE void __threadfence() { __nvvm_membar_gl(); }
__WARPCHECK_INLINE void __threadfence_system() { __nvvm_membar_sys(); }
__WARPCHECK_INLINE void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }
__WARPCHECK_INLINE unsigned __ballot_sync(unsigned mask, int vote) { return __nvvm_vote_ballot_sync(mask, vote); }
__WARPCHECK_INLINE int __all_sync(unsigned mask, int vote) { return __nvvm_vote_all_sync(mask, vote); }
__WARPCHECK_INLINE int __any_sync(unsigned mask, int vote) { return __nvvm_vote_any_sync(mask, vote); }

// PTX packs the segment mask and the clamping lane into one operand.
#define __WARPCHECK_SHUFFLE_OF(type, suffix, name, mode, clamp)                       \
  __WARPCHECK_INLINE type name(unsigned mask, type value, int lane, int width = 32) { \
    return __nvvm_shfl_sync_##mode##_##suffix(mask, value, lane, (32 - width) << 8 | clamp); \
  }
#define __WARPCHECK_SHUFFLE(...)                     \
  __WARPCHECK_SHUFFLE_OF(int, i32, __VA_ARGS__)      \
  __WARPCHECK_SHUFFLE_OF(unsigned, i32, __VA_ARGS__) \
  __WARPCHECK_SHUFFLE_OF(float, f32, __VA_ARGS__)
__WARPCHECK_SHUFFLE(__shfl_sync, idx, 31)
__WARPCHECK_SHUFFLE(__shfl_up_sync, up, 0)
__WARPCHECK_SHUFFLE(__shfl_down_sync, down, 31)
__WARPCHECK_SHUFFLE(__shfl_xor_sync, bfly, 31)

#endif

__WARPCHECK_COORDINATES(threadIdx, __WARPCHECK_THREAD)
__WARPCHECK_COORDINATES(blockIdx, __WARPCHECK_BLOCK)
__WARPCHECK_COORDINATES(blockDim, __WARPCHECK_BLOCK_SIZE)
__WARPCHECK_COORDINATES(gridDim, __WARPCHECK_GRID_SIZE)

extern "C" __device__ int printf(const char *format, ...);
extern "C" __device__ void *malloc(size_t bytes);
extern "C" __device__ void free(void *block);

// The atomics have the ordering and the scope of the vendors' own.
#ifdef __HIP__
#define __WARPCHECK_AGENT __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT
#define __WARPCHECK_UPDATE(type, name, hip, nvvm, nvvm_type) \
  __WARPCHECK_INLINE type name(type *address, type value) { return __hip_atomic_##hip(address, value, __WARPCHECK_AGENT); }
#define __WARPCHECK_SWAP(type, nvvm, nvvm_type)                                                     \
  __WARPCHECK_INLINE type atomicCAS(type *address, type expected, type desired) {                   \
    __hip_atomic_compare_exchange_strong(address, &expected, desired, __ATOMIC_RELAXED, __WARPCHECK_AGENT); \
    return expected;                                                                                \
  }
#else
#define __WARPCHECK_UPDATE(type, name, hip, nvvm, nvvm_type) \
  __WARPCHECK_INLINE type name(type *address, type value) { return __nvvm_atom_##nvvm((nvvm_type *)address, value); }
#define __WARPCHECK_SWAP(type, nvvm, nvvm_type)                                   \
  __WARPCHECK_INLINE type atomicCAS(type *address, type expected, type desired) { \
    return __nvvm_atom_##nvvm((nvvm_type *)address, expected, desired);           \
  }
#endif

// `bits` ends the name of the builtins that take a `signed_type`, and `order` that of those which compare.
#define __WARPCHECK_ATOMICS(type, signed_type, bits, order)                                          \
  __WARPCHECK_UPDATE(type, atomicAdd, fetch_add, add_gen_##bits, signed_type)                        \
  __WARPCHECK_UPDATE(type, atomicAnd, fetch_and, and_gen_##bits, signed_type)                        \
  __WARPCHECK_UPDATE(type, atomicOr, fetch_or, or_gen_##bits, signed_type)                           \
  __WARPCHECK_UPDATE(type, atomicXor, fetch_xor, xor_gen_##bits, signed_type)                        \
  __WARPCHECK_UPDATE(type, atomicExch, exchange, xchg_gen_##bits, signed_type)                       \
  __WARPCHECK_UPDATE(type, atomicMin, fetch_min, min_gen_##order, type)                              \
  __WARPCHECK_UPDATE(type, atomicMax, fetch_max, max_gen_##order, type)                              \
  __WARPCHECK_SWAP(type, cas_gen_##bits, signed_type)                                                \
  __WARPCHECK_INLINE type atomicSub(type *address, type value) { return atomicAdd(address, -value); }
__WARPCHECK_ATOMICS(int, int, i, i)
__WARPCHECK_ATOMICS(unsigned, int, i, ui)
__WARPCHECK_ATOMICS(long, long, l, l)
__WARPCHECK_ATOMICS(unsigned long, long, l, ul)
__WARPCHECK_ATOMICS(long long, long long, ll, ll)
__WARPCHECK_ATOMICS(unsigned long long, long long, ll, ull)

__WARPCHECK_UPDATE(float, atomicAdd, fetch_add, add_gen_f, float)
__WARPCHECK_INLINE float atomicSub(float *address, float value) { return atomicAdd(address, -value); }
#if defined(__HIP__) || __CUDA_ARCH__ >= 600
__WARPCHECK_UPDATE(double, atomicAdd, fetch_add, add_gen_d, double)
__WARPCHECK_INLINE double atomicSub(double *address, double value) { return atomicAdd(address, -value); }
#endif
__WARPCHECK_INLINE float atomicExch(float *address, float value) {
  return __builtin_bit_cast(float, atomicExch((int *)address, __builtin_bit_cast(int, value)));
}

__WARPCHECK_INLINE int __popc(unsigned bits) { return __builtin_popcount(bits); }
__WARPCHECK_INLINE int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }
#ifdef __HIP__
__WARPCHECK_INLINE int __ffs(int bits) { return __builtin_ffs(bits); }
#else
__WARPCHECK_INLINE int __ffs(int bits) {
  int zeros;
  asm("bfind.shiftamt.u32 %0, %1;" : "=r"(zeros) : "r"(__builtin_bitreverse32(bits)));
  return zeros + 1;
}
#endif
__WARPCHECK_INLINE unsigned __brev(unsigned bits) { return __builtin_bitreverse32(bits); }
__WARPCHECK_INLINE float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
__WARPCHECK_INLINE int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
