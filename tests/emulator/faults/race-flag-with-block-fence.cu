// Results pass between blocks behind fences that reach no further than a block.
// MATRIX: nvptx arch=sm_80
// MATRIX: nvcc arch=sm_80
// AXIS: twin=faulty,mended
// FLAGS-FAULTY: -DFAULTY
// BUFFER: parts i32[4] = 0
// BUFFER: tickets u32[1] = 0
// BUFFER: total i32[1]
// LAUNCH: last_block_sums<<<4, 1>>>(parts, tickets, total)
// EXPECT: total = 10

// In PTX, so that the atomic is relaxed whichever compiler builds it.
static __device__ unsigned take_ticket(unsigned *tickets) {
  unsigned ticket;
  asm volatile("atom.relaxed.gpu.add.u32 %0, [%1], 1;" : "=r"(ticket) : "l"(tickets) : "memory");
  return ticket;
}

static __device__ void fence() {
#ifdef FAULTY
  __threadfence_block();
#else
  __threadfence();
#endif
}

extern "C" __global__ void last_block_sums(int *parts, unsigned *tickets, int *total) {
  parts[blockIdx.x] = blockIdx.x + 1;
  fence();
  if (take_ticket(tickets) != gridDim.x - 1) return;
  fence();
  int sum = 0;
  for (unsigned block = 0; block < gridDim.x; block++) sum += parts[block];
  *total = sum;
}
