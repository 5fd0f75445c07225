// Taking the address of a grid-constant parameter makes no local copy of it.
// MATRIX: nvptx arch=sm_90 opt=O2
// REQUIRES: llvm20+
// CHECK-PTX-NEVER: .local

struct Table { int entries[16]; };
__device__ __attribute__((noinline)) int pick(const Table *table, int at) { return table->entries[at]; }

// CHECK-PTX-LABEL: .entry look_up(
// CHECK-PTX: cvta.param.u64 [[TABLE=%*]],
// CHECK-PTX: st.param.b64 [param0{{(\+0)?}}], [[TABLE]];
extern "C" __global__ void look_up(__attribute__((grid_constant)) const Table table, int at, int *out) {
  *out = pick(&table, at);
}
