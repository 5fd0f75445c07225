// Stores of one byte and of sixteen reach host memory, and touch nothing beside them.
// MATRIX: nvptx
// CHECK-PTX: .entry publish(
// CHECK-PTX-O2-DAG: st.global.{{[ub]}}8
// CHECK-PTX-O2-DAG: st.global.v{{[24]}}
// CHECK-PTX: {{membar|fence.sc}}.sys
// BUFFER: bytes u8[255] mapped = 7
// BUFFER: quads i32[512] mapped
// LAUNCH: publish<<<1, 128>>>(bytes, quads)
// EXPECT: bytes = i % 2 ? 7 : i
// EXPECT: quads = -i

extern "C" __global__ void publish(unsigned char *bytes, int4 *quads) {
  int i = threadIdx.x;
  bytes[2 * i] = 2 * i;
  quads[i] = {-4 * i, -4 * i - 1, -4 * i - 2, -4 * i - 3};
  __threadfence_system();
}
