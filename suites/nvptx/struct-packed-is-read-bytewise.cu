// A misaligned member is read a byte at a time, because a wider misaligned load faults.
// MATRIX: nvptx arch=sm_70 opt=O2
// CHECK-PTX-NEVER: ld.{{(v[24]\.)?[usb](16|32)}}

struct __attribute__((packed)) Packed { char tag; int value; };

// CHECK-PTX-LABEL: member(
// CHECK-PTX-DAG: ld.param{{.*}} [[P=%*]], [member_param_0];
// CHECK-PTX-DAG: ld.{{.}}8 [[%*]], [[[P]]+1];
// CHECK-PTX-DAG: ld.{{.}}8 [[%*]], [[[P]]+2];
// CHECK-PTX-DAG: ld.{{.}}8 [[%*]], [[[P]]+3];
// CHECK-PTX-DAG: ld.{{.}}8 [[%*]], [[[P]]+4];
extern "C" __device__ int member(const Packed *p) { return p->value; }
