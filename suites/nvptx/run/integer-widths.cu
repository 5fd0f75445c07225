// Narrow loads extend by their sign, narrow stores wrap, and 64-bit division keeps every bit.
// MATRIX: nvptx
// CHECK-PTX: .entry widen(
// CHECK-PTX: ld{{(.global)?}}.s8
// CHECK-PTX: div.s64
// BUFFER: bytes i8[256] = i - 128
// BUFFER: shorts u16[256] = 257 * i
// BUFFER: longs i64[256]
// LAUNCH: widen<<<1, 256>>>(bytes, shorts, longs, -7)
// EXPECT: longs = (bytes[i] * (1 << 55) + old(shorts[i])) / -7
// EXPECT: shorts = u16(shorts[i] * 3)

extern "C" __global__ void widen(const signed char *bytes, unsigned short *shorts, long long *longs, long long divisor) {
  int i = threadIdx.x;
  longs[i] = (bytes[i] * (1ll << 55) + shorts[i]) / divisor;
  shorts[i] *= 3;
}
