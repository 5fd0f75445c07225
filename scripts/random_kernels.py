#!/usr/bin/env python3
"""Writes random CUDA kernels that have no undefined behaviour, each as a test that must AGREE from O0 to O3.

    scripts/random_kernels.py /tmp/kernels --count 200
    warpcheck run /tmp/kernels --llvm 14 --llvm 19 --llvm 22 --filter '::agree$'

A kernel depends only on its seed, which is in its name.
"""

import argparse
import random
from pathlib import Path

INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]
EDGES = [0, 1, 2, 3, 7, 8, 15, 16, 24, 31, 32, 63, 127, 128, 255, 0x7FFF, 0x8000, 0xFFFF, 0xFF00FF, 2**31, 2**32 - 1]
VARIABLES = 6

HEAD = """// MATRIX: nvptx arch=sm_80 pm=new opt=O0,O1,O2,O3
// FLAGS: -ffp-contract=off -fwrapv -w
// BUFFER: in u64[512] = random(0, 0xffffffffffffffff) >> random(0, 1) * random(0, 63)
// BUFFER: out u64[384]
// BUFFER: totals u32[4] = 0
// LAUNCH: kernel<<<1, 64>>>(in, out, totals)
// AGREE: out
// AGREE: totals

typedef signed char i8; typedef unsigned char u8; typedef short i16; typedef unsigned short u16;
typedef int i32; typedef unsigned u32; typedef long long i64; typedef unsigned long long u64;
typedef u8 u8x4 __attribute__((ext_vector_type(4))); typedef i8 i8x4 __attribute__((ext_vector_type(4)));
typedef i16 i16x2 __attribute__((ext_vector_type(2))); typedef u16 u16x2 __attribute__((ext_vector_type(2)));
struct Mixed { i8 a; u16 b; i32 c : 11; u32 d : 21; i64 e; };
template <class T> __device__ T quotient(T a, T b) { return b == 0 || b == T(-1) ? a : T(a / b); }
template <class T> __device__ T rest(T a, T b) { return b == 0 || b == T(-1) ? a : T(a % b); }
template <class T> __device__ T least(T a, T b) { return a < b ? a : b; }
template <class T> __device__ T most(T a, T b) { return a < b ? b : a; }
template <class T> __device__ i32 whole(T a) { return a > -2e9 && a < 2e9 ? i32(a) : 0; }
template <class To, class From> __device__ To bits(From a) { return __builtin_bit_cast(To, a); }
__device__ __attribute__((noinline)) Mixed turn(Mixed m, i16 by) {
  return {i8(m.e), u16(m.a + by), m.b, u32(m.c), m.d};
}
"""

# `T` is the type of the result, `M` its width less one, and `A`, `B` and `C` are operands of that type.
FORMS = [
    *(f"@A {operator} @B" for operator in ["+", "-", "*", "&", "|", "^", "<", "<=", "==", "&&"]),
    *(f"{function}<@T>(@A, @B)" for function in ["quotient", "rest", "least", "most"]),
    "~@A",
    "-@A",
    "@A < @B ? @C : @A",
    "@A >> (@B & @M)",
    "u64(@A) << (@B & @M)",
    "(@A >> (@K & @M)) & @K",
    "quotient<@T>(@A, @K)",
    "rest<@T>(@A, @K)",
    "u64(i64(i32(@A)) * i32(@B)) >> 32",
    "u64((unsigned __int128)u64(@A) * u64(@B) >> 64)",
    "__builtin_popcountll(@A)",
    "__builtin_clz(u32(@A) | 1)",
    "__builtin_ctzll(@A | 1ull << 63)",
    "__builtin_bswap32(@A)",
    "__builtin_bswap16(@A)",
    "__builtin_bitreverse32(@A)",
    "__builtin_rotateleft32(@A, @B)",
    "__builtin_rotateright64(@A, @B)",
    "__builtin_rotateleft16(@A, @K)",
    "whole(float(@A) * 0.37f + float(@B))",
    "whole(double(@A) / (double(@B) + 0.5))",
    "bits<u32>(__builtin_fmaf(i16(@A), 0.1f, i8(@B)))",
    "bits<u32>(bits<u8x4>(u32(@A)).wxzy + bits<u8x4>(u32(@B)))",
    "bits<u32>(bits<i8x4>(u32(@A)) < bits<i8x4>(u32(@B)).yxwz)",
    "bits<u32>(bits<i16x2>(u32(@A)) >> (bits<i16x2>(u32(@B)) & i16(15)))",
    "bits<u32>(bits<u16x2>(u32(@A)).yx * bits<u16x2>(u32(@B)))",
    "bits<i8x4>(u32(@A))[@B & 3]",
    "table[@A & 7]",
    "in[u32(@A) % 512]",
    "((const i16 *)in)[u32(@A) % 2048]",
    "((const i8 *)in)[4 * t + (@K & 3)]",
]

# `V` is a variable, `E` an expression, and `S` a statement.
STATEMENTS = [
    "@V = @E;",
    "@V ^= @E;",
    "@V += @E;",
    "table[@E & 7] = @E;",
    "if (@E & 4) { @S } else { @S }",
    "for (int k = 0, n = @E & 7; k < n; k++) { @V += k; @S if (@E == 1) break; }",
    "for (int k = 0; k < 4; k++) { @V -= table[k]; @S }",
    "switch (@E & 7) { case 0: @S case 1: @S break; case 5: @S break; default: @S }",
    "{ Mixed m = turn({i8(@E), u16(@E), i32(@E), u32(@E), i64(@E)}, @E); @V += m.a + m.b + m.c + m.d + m.e; }",
    "__nvvm_atom_add_gen_i((int *)totals, @E);",
    "__nvvm_atom_max_gen_ui(totals + 1, @E);",
]

# Every thread must reach these.
COLLECTIVES = [
    "tile[t] = @E; __syncthreads(); @V += tile[@E & 63]; __syncthreads();",
    "@V ^= __nvvm_shfl_sync_bfly_i32(~0u, @E, 5, 31);",
    "@V += __nvvm_vote_ballot_sync(~0u, @E & 1);",
]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def fill(self, form: str, element: str, depth: int) -> str:
        first, *rest = form.split("@")
        return first + "".join(self.part(piece[0], element, depth) + piece[1:] for piece in rest)

    def part(self, letter: str, element: str, depth: int) -> str:
        match letter:
            case "T":
                return element
            case "M":
                return str(int(element[1:]) - 1)
            case "K":
                return f"{element}({self.random.choice(EDGES)}u)"
            case "V":
                return f"v{self.random.randrange(VARIABLES)}"
            case "S":
                return self.statement(depth - 1)
            case "E":
                return self.expression(3)
            case _:
                return f"{element}({self.expression(depth - 1)})"

    def expression(self, depth: int) -> str:
        element = self.random.choice(INTEGERS)
        is_leaf = depth == 0 or self.random.random() < 0.2
        form = self.random.choice(["@V", "@V", "@V", "@K"] if is_leaf else FORMS)
        return f"{element}({self.fill(form, element, depth)})"

    def statement(self, depth: int) -> str:
        return self.fill(self.random.choice(STATEMENTS if depth > 0 else STATEMENTS[:4]), "", depth)

    def kernel(self) -> str:
        lines = ["int t = threadIdx.x;", f"__shared__ {self.random.choice(INTEGERS)} tile[64];"]
        lines.append(f"{self.random.choice(INTEGERS)} table[8];")
        lines.append("for (int k = 0; k < 8; k++) table[k] = in[8 * t + k];")
        lines += [f"{self.random.choice(INTEGERS)} v{index} = in[64 * {index} + t];" for index in range(VARIABLES)]
        for _ in range(self.random.randint(3, 8)):
            is_collective = self.random.random() < 0.15
            lines.append(self.fill(self.random.choice(COLLECTIVES), "", 0) if is_collective else self.statement(2))
        lines += [f"out[64 * {index} + t] = u64(v{index}) + table[{index}];" for index in range(VARIABLES)]
        body = "".join(f"  {line}\n" for line in lines)
        return f'{HEAD}\nextern "C" __global__ void kernel(const u64 *in, u64 *out, u32 *totals) {{\n{body}}}\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        (arguments.folder / f"random-{seed}.cu").write_text(Writer(seed).kernel())


if __name__ == "__main__":
    main()
