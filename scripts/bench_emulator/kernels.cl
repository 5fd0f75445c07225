#define KERNEL kernel
#define GLOBAL global
#define SHARED local
#define THREAD_X get_local_id(0)
#define THREAD_Y get_local_id(1)
#define BLOCK_X get_group_id(0)
#define BLOCK_Y get_group_id(1)
#define BLOCK_SIZE_X get_local_size(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add

#include "kernels.h"
