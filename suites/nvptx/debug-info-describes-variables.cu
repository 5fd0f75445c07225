// A debug build marks its target as such, describes its variables, and still assembles.
// MATRIX: nvptx arch=sm_70 opt=O0
// FLAGS: -g

// CHECK: define {{.*}} @inspect({{.*}} !dbg ![[#KERNEL:]]
// CHECK: ![[#KERNEL]] = distinct !DISubprogram(name: "inspect", {{.*}} line: [[#@LINE+4]],
// CHECK: !DILocalVariable(name: "depth", arg: 1, scope: ![[#KERNEL]],
// CHECK-PTX: .target sm_70, debug
// CHECK-PTX: .section .debug_info
extern "C" __global__ void inspect(int depth) {}
