// A packed struct is decorated as such; otherwise the consumer would pad it.
// MATRIX: spirv opt=O0

typedef struct __attribute__((packed)) { char tag; int value; } Packed;

// CHECK-SPV: OpDecorate [[PACKED=%*]] CPacked
// CHECK-SPV: [[PACKED]] = OpTypeStruct %uchar %uint{{$}}
int member(global Packed *p) { return p->value; }
