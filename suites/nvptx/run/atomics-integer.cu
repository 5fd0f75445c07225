// Each integer atomic, with operands that tell signed from unsigned and 64 bits from 32.
// MATRIX: nvptx
// CHECK-PTX: atom{{.*}}.min.s32
// CHECK-PTX: atom{{.*}}.max.u32
// CHECK-PTX: atom{{.*}}.xor.b32
// CHECK-PTX: atom{{.*}}.add.u64
// BUFFER: s i32[2] = 0
// BUFFER: u u32[4] = [0, 0xffffffff, 0, 0]
// BUFFER: wide u64[1] = 1
// LAUNCH: combine<<<4, 64>>>(s, u, wide)
// EXPECT: s = [-100, -2 * 256]
// EXPECT: u = [0xffffffff, 0xffff0000, 0xaaaaaaaa, 256]
// EXPECT: wide = 1 + (sum(k in 0..256, k) << 32)

extern "C" __global__ void combine(int *s, unsigned *u, unsigned long long *wide) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicMin(&s[0], i - 100);
  atomicSub(&s[1], 2);
  atomicMax(&u[0], i - 100);
  atomicAnd(&u[1], ~(1u << i % 16));
  atomicOr(&u[2], 2u << i % 16 * 2);
  atomicXor(&u[3], i + 1);
  atomicAdd(wide, (unsigned long long)i << 32);
}
