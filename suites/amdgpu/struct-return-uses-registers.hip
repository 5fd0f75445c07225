// A small struct is returned in consecutive vector registers, not through memory.
// MATRIX: amdgpu arch=gfx90a opt=O2
// CHECK-ISA-NEVER: {{(buffer|scratch|flat)_store}}

struct Pair { int first, second; };

// CHECK-ISA-LABEL: {{^}}combine:
// CHECK-ISA-DAG: v_sub_u32_e32 v0, v2, v3{{$}}
// CHECK-ISA-DAG: v_sub_u32_e32 v1, v3, v2{{$}}
// CHECK-ISA: s_setpc_b64 s[30:31]
extern "C" __device__ __attribute__((used)) Pair combine(int, int, int a, int b) { return {a - b, b - a}; }
