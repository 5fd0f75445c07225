// A kernel gathers from host memory, through an index that is in host memory too.
// MATRIX: nvptx
// CHECK-PTX: .entry gather(
// CHECK-PTX-O2: ld.global
// CHECK-PTX-O2: st.global
// BUFFER: table f64[512] mapped = i * 0.25
// BUFFER: index u16[512] mapped = i * 37 % 512
// BUFFER: out f64[512]
// LAUNCH: gather<<<4, 128>>>(table, index, out)
// EXPECT: out = table[index[i]]
// EXPECT: table = table[i]

extern "C" __global__ void gather(const double *table, const unsigned short *index, double *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[index[i]];
}
