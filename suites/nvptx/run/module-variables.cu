// The host may set a variable before a launch, so the compiler must not fold its initial value into the kernel.
// MATRIX: nvptx
// CHECK-PTX: {{ld|cvta}}.const
// BUFFER: weights i32[4] variable = random(1, 99)
// BUFFER: total i32[1] variable
// LAUNCH: weigh<<<1, 1>>>()
// EXPECT: total = 7 + sum(k in 0..4, weights[k])

__constant__ int weights[4] = {1, 1, 1, 1};
__device__ int total = 7;

extern "C" __global__ void weigh() {
  for (int k = 0; k < 4; k++)
    total += weights[k];
}
