#define KERNEL extern "C" __global__
#define GLOBAL
#define SHARED __shared__
#define THREAD_X threadIdx.x
#define THREAD_Y threadIdx.y
#define BLOCK_X blockIdx.x
#define BLOCK_Y blockIdx.y
#define BLOCK_SIZE_X blockDim.x
#define BARRIER() __syncthreads()
#define ATOMIC_ADD atomicAdd

#include "kernels.h"
