// Four floats that are aligned together move in one load and one store.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: {{(ld|st)\.global\.[fb]32}}

// CHECK-PTX-LABEL: rotate(
// CHECK-PTX: ld.global.v4.{{.}}32 {[[X=%*]], [[Y=%*]], [[Z=%*]], [[W=%*]]}, [[[P=%*]]];
// CHECK-PTX: st.global.v4.{{.}}32 [[[P]]], {[[Y]], [[Z]], [[W]], [[X]]};
extern "C" __global__ void rotate(float4 *p) {
  float x = p->x, y = p->y, z = p->z, w = p->w;
  p->x = y, p->y = z, p->z = w, p->w = x;
}
