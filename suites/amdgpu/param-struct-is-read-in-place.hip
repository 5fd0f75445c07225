// A struct argument has the host's layout, and is read straight from the argument segment with no private copy.
// MATRIX: amdgpu arch=gfx90a opt=O2
// BUDGET: stack = 0

struct Padded { char tag; double weight; int count; };

// CHECK-ISA-LABEL: {{^}}unpack:
// CHECK-ISA: s_load_dword [[COUNT:s[0-9]+]], s[{{[0-9:]+}}], 0x10
// CHECK-ISA: v_mov_b32_e32 [[VALUE:v[0-9]+]], [[COUNT]]{{$}}
// CHECK-ISA: global_store_dword v{{[0-9]+}}, [[VALUE]], s[
// CHECK-ISA: .offset: 0{{$}}
// CHECK-ISA-NEXT: .size: 24{{$}}
extern "C" __global__ void unpack(Padded in, char, double, int *out) { *out = in.count; }
