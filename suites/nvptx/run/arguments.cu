// Scalars of every width, and a padded struct that holds a pointer, arrive as they were sent.
// MATRIX: nvptx
// CHECK: byval(%struct.View)
// CHECK-PTX: .entry receive(
// CHECK-PTX: .param .align 8 .b8 receive_param_6[24]
// BUFFER: out f64[8]
// LAUNCH: receive<<<1, 1>>>(true, -100, 65535, -(1 << 40), 0.1, 0.1, {i8(-3), out, f32(2.5)})
// EXPECT: out = [1, -100, 65535, -(1 << 40), f32(0.1), 0.1, -3, 2.5]

struct View {
  signed char tag;
  double *out;
  float scale;
};

extern "C" __global__ void receive(bool flag, signed char byte, unsigned short word, long long wide, float single,
                                   double real, View view) {
  double *out = view.out;
  out[0] = flag;
  out[1] = byte;
  out[2] = word;
  out[3] = wide;
  out[4] = single;
  out[5] = real;
  out[6] = view.tag;
  out[7] = view.scale;
}
