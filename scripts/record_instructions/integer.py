"""Integer, bit and carry instructions."""

from collections.abc import Iterator
from random import Random

from .form import Form, Table, plain, registers, spellings, width, wrap, written
from .operands import fill, general

INTEGERS = "u16 s16 u32 s32 u64 s64"
WORDS = "u32 s32 u64 s64"
BITS = "b16 b32 b64"
FIELD = ["position", "position"]


def uniform(count: int, *parts: str) -> Iterator[Form]:
    """Forms whose result and `count` operands all have the type that ends the opcode."""
    for opcode in spellings(*parts):
        kind = opcode.split(".")[-1]
        operands = [kind.replace("s", "b").replace("u", "b")] * count
        yield plain(opcode, kind, operands, general(*operands))


def typed(opcode: str, result: str, *kinds: str) -> Form:
    operands = ["b32" if kind in ("shift", "position", "lane") else kind for kind in kinds]
    return plain(opcode, result, operands, general(*kinds))


def divisions(bits: str) -> Table:
    """Leaves out division by zero and the signed quotient that overflows."""
    top = 1 << (width(bits) - 1)
    overflow = [top, 2 * top - 1]
    return [[row[0], 3] if row[1] == 0 or list(row) == overflow else row for row in general(bits, bits)]


def arithmetic() -> Iterator[Form]:
    yield from uniform(2, "add sub mul.lo mul.hi min max", INTEGERS)
    yield from uniform(2, "add min max", "u16x2 s16x2")
    yield from uniform(2, "add.sat sub.sat", "s32")
    yield from uniform(2, "min.relu max.relu", "s32 s16x2")
    yield from uniform(3, "mad.lo mad.hi sad", INTEGERS)
    yield from uniform(2, "mul24", "lo hi", "u32 s32")
    yield from uniform(3, "mad24", "lo hi", "u32 s32")
    yield from uniform(3, "mad mad24", "hi.sat.s32")
    yield from uniform(1, "abs neg", "s16 s32 s64")
    yield from uniform(3, "dp4a dp2a.lo dp2a.hi", "u32 s32", "u32 s32")
    for kind in INTEGERS.split():
        bits = f"b{width(kind)}"
        for opcode in spellings("div rem", kind):
            yield plain(opcode, kind, [bits, bits], divisions(bits))
        if width(kind) < 64:
            wide = f"b{2 * width(kind)}"
            yield typed(f"mul.wide.{kind}", wide, bits, bits)
            yield typed(f"mad.wide.{kind}", wide, bits, bits, wide)


def carries() -> Iterator[Form]:
    """The flag is set and read by additions around an addition, and by subtractions around a subtraction."""
    for opcode in spellings("add addc sub subc mad.lo mad.hi madc.lo madc.hi", "- cc", WORDS):
        words = opcode.split(".")
        takes = words[0].endswith("c")
        gives = "cc" in words
        if not takes and not gives:
            continue
        bits = f"b{width(words[-1])}"
        count = 3 if opcode.startswith("mad") else 2
        subtracts = opcode.startswith("sub")
        sources = ", ".join(f"%a{index}" for index in range(count))
        body = [f"{opcode} %d0, {sources}"]
        results = [bits]
        if takes and subtracts:
            body.insert(0, f"sub.cc.u32 %flag, 0, %a{count}")
        elif takes:
            body.insert(0, f"add.cc.u32 %flag, %a{count}, 0xffffffff")
        if gives:
            body.append("subc.u32 %d1, 0, 0" if subtracts else "addc.u32 %d1, 0, 0")
            results.append("b32")
        flags = [0, 1] if takes else [0]
        table = [[*row, flag] for flag in flags for row in general(*[bits] * count)]
        yield wrap(opcode, body, results, [bits] * count + ["b32"], table)


def fields() -> Iterator[Form]:
    for opcode in [*spellings("popc clz", "b32 b64"), *spellings("bfind", "- shiftamt", WORDS)]:
        yield typed(opcode, "b32", f"b{opcode[-2:]}")
    yield from uniform(1, "brev", "b32 b64")
    for kind in WORDS.split():
        bits = f"b{width(kind)}"
        table = [[row[2], row[0], row[1]] for row in fill(general(*FIELD, bits), [*FIELD, bits], 64)]
        yield plain(f"bfe.{kind}", bits, [bits, "b32", "b32"], table)
    for bits in ("b32", "b64"):
        rows = fill(general(*FIELD, bits, bits), [*FIELD, bits, bits], 64)
        table = [[*row[2:], *row[:2]] for row in rows]
        yield plain(f"bfi.{bits}", bits, [bits, bits, "b32", "b32"], table)
    for opcode in spellings("szext", "clamp wrap", "u32 s32"):
        yield typed(opcode, "b32", "b32", "shift")
    for opcode in spellings("bmsk", "clamp wrap", "b32"):
        yield typed(opcode, "b32", "shift", "shift")
    offsets = [0, 1, -1, 2, -2, 5, -5, 31, -31]
    table = [[*row, offset % 2**32] for offset in offsets for row in general("b32", "lane")[:64]]
    yield plain("fns.b32", "b32", ["b32"] * 3, table)


def logic() -> Iterator[Form]:
    yield from uniform(2, "and or xor", BITS)
    yield from uniform(1, "not cnot", BITS)
    for opcode in spellings("and or xor", "pred"):
        yield typed(opcode, "pred", "pred", "pred")
    for opcode in spellings("not mov", "pred"):
        yield typed(opcode, "pred", "pred")
    words = ["b32"] * 3
    single_bits = [1 << bit for bit in range(8)]
    for lookup in [0, 0xFF, 0x96, 0xE8, 0xCA, *single_bits, *Random("lop3").sample(range(3, 128, 4), 8)]:
        yield written(f"lop3.b32 %d0, %a0, %a1, %a2, {lookup:#x}", ["b32"], words, general(*words))
    for opcode in spellings("lop3", "and or", "b32"):
        operands = [*words, "pred"]
        yield written(f"{opcode} %d0|%d1, %a0, %a1, %a2, 0x80, %a3", ["b32", "pred"], operands, general(*operands))
    for opcode in [*spellings("shl", BITS), *spellings("shr", f"{BITS} {INTEGERS}")]:
        bits = f"b{opcode[-2:]}"
        yield typed(opcode, bits, bits, "shift")
    for opcode in spellings("shf", "l r", "clamp wrap", "b32"):
        yield typed(opcode, "b32", "b32", "b32", "shift")
    rng = Random("prmt")
    table = [[rng.getrandbits(32) for _ in words] for _ in range(128)]
    for opcode in spellings("prmt.b32", "- f4e b4e rc8 ecl ecr rc16"):
        yield plain(opcode, "b32", words, table)


def moves() -> Iterator[Form]:
    yield from uniform(1, "mov", f"{BITS} {INTEGERS} f32 f64")
    for whole, part in [("b32", "b16"), ("b64", "b16"), ("b64", "b32")]:
        count = width(whole) // width(part)
        parts = [part] * count
        yield written(f"mov.{whole} %d0, {registers('%a', count)}", [whole], parts, general(*parts))
        yield written(f"mov.{whole} {registers('%d', count)}, %a0", parts, [whole], general(whole))


def forms() -> Iterator[Form]:
    yield from arithmetic()
    yield from carries()
    yield from fields()
    yield from logic()
    yield from moves()
