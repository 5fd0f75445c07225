// Narrow loads and arguments extend by their sign, narrow stores wrap, and 64-bit division keeps every bit.
// MATRIX: spirv
// CHECK-SPV-DAG: OpCapability Int8
// CHECK-SPV-DAG: OpCapability Int16
// CHECK-SPV: OpSDiv
// BUFFER: bytes i8[256] = i - 128
// BUFFER: shorts u16[256] = 257 * i
// BUFFER: longs i64[256]
// LAUNCH: widen<<<4, 64>>>(bytes, shorts, longs, -7, 40001)
// EXPECT: longs = (bytes[i] * (1 << 55) + old(shorts[i])) / -7
// EXPECT: shorts = u16(shorts[i] + 40001)

kernel void widen(global const char *bytes, global ushort *shorts, global long *longs, char divisor, ushort addend) {
  int i = get_global_id(0);
  longs[i] = (bytes[i] * (1L << 55) + shorts[i]) / divisor;
  shorts[i] += addend;
}
