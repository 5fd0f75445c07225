// Recursion and a call through a pointer, from a template kernel that keeps its mangled name.
// MATRIX: nvptx
// CHECK-PTX: .entry _ZN4demo5applyIxEEvPT_(
// CHECK-PTX: .callprototype
// BUFFER: x i64[12] = i
// LAUNCH: demo::apply<long long><<<1, 12>>>(x)
// EXPECT: x = [0, 1, 1, 9, 3, 25, 8, 49, 21, 81, 55, 121]

namespace demo {
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int square(int n) { return n * n; }
__device__ int (*functions[2])(int) = {fibonacci, square};

template <class T> __global__ void apply(T *x) { x[threadIdx.x] = functions[threadIdx.x % 2](x[threadIdx.x]); }
template __global__ void apply(long long *);
}
