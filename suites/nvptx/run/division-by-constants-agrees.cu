// Optimised code divides by a constant with a product and shifts. It must give what a real division gives.
// MATRIX: nvptx
// BUFFER: x i64[256] = random(-(1 << 63), (1 << 63) - 1) >> random(0, 56)
// BUFFER: y i64[1024]
// LAUNCH: divide<<<1, 256>>>(x, y)
// AGREE: y
// CHECK-PTX-O2-NEVER: div.

extern "C" __global__ void divide(const long long *x, long long *y) {
  long long value = x[threadIdx.x];
  y += 4 * threadIdx.x;
  y[0] = value / -7;
  y[1] = (unsigned long long)value % 1000003;
  y[2] = (int)value / 63;
  y[3] = (unsigned short)value % 255;
}
