// In `fast`, every shared access must carry its state space. `slow` may use generic ones.
// MATRIX: nvptx arch=sm_80 opt=O2
// BUDGET: fast: count(ld.generic, st.generic) = 0
extern "C" __global__ void fast(int *p) { __shared__ int t[64]; t[threadIdx.x] = p[0]; __syncthreads(); p[1] = t[3]; }
extern "C" __global__ void slow(int **p) { **p = 1; }
