// A class with a pure virtual function leaves no symbol undefined.
// MATRIX: cuda arch=sm_80 opt=O0,O2
// MATRIX: nvcc arch=sm_80
// At O0 clang keeps the base's table, which names __cxa_pure_virtual, and nothing defines that on the device.
// XFAIL: (inspect || validate || device) && cuda && O0 && !llvm23+
// EXPORTS: areas
// BUFFER: x i32[64] = i + 1
// LAUNCH: areas<<<1, 64>>>(x)
// EXPECT: x = x[i] % 2 == 1 ? x[i] * x[i] : 3 * x[i]

struct Shape {
  __device__ virtual int area(int side) const = 0;
};
struct Square : Shape {
  __device__ int area(int side) const override { return side * side; }
};
struct Strip : Shape {
  __device__ int area(int side) const override { return 3 * side; }
};

__device__ __noinline__ int measure(const Shape &shape, int side) { return shape.area(side); }

extern "C" __global__ void areas(int *x) {
  int side = x[threadIdx.x];
  Square square;
  Strip strip;
  x[threadIdx.x] = side % 2 ? measure(square, side) : measure(strip, side);
}
