// Debug info tells a local pointer from a global one by width and address class, and the module still assembles.
// MATRIX: amdgpu arch=gfx90a opt=O0
// FLAGS: -g

// CHECK-DAG: !DILocalVariable(name: "scratch", arg: 1, {{.*}} type: ![[#LOCAL:]])
// CHECK-DAG: ![[#LOCAL]] = !DIDerivedType(tag: DW_TAG_pointer_type, {{.*}} size: 32, dwarfAddressSpace: {{[23]}})
// CHECK-DAG: !DILocalVariable(name: "out", arg: 2, {{.*}} type: ![[#GLOBAL:]])
// CHECK-DAG: ![[#GLOBAL]] = !DIDerivedType(tag: DW_TAG_pointer_type, {{.*}} size: 64)
// CHECK-ISA: .section .debug_info
void flush(local int *scratch, global int *out) { *out = *scratch; }
