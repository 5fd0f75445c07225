"""Matrix moves and products. Float elements are small whole numbers, so that no order of summation rounds."""

import re
from collections.abc import Iterator
from functools import cache
from random import Random

from .form import SLOT, WARP, Form, Table, entry, plain, registers, spellings, width, wrap
from .operands import FORMATS

# The bytes that each of wmma's three matrices may take in the input.
REGION = 2048


def dimensions(shape: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", shape)]


def register_kind(kind: str) -> str:
    return "b64" if kind == "f64" else "b32"


def element(kind: str, rng: Random) -> int:
    if kind in FORMATS:
        return FORMATS["f32" if kind == "tf32" else kind].encode(rng.randint(-4, 4))
    if kind == "s32":
        return rng.randint(-1000, 1000) % 2**32
    return rng.getrandbits(width(kind))


def saturating_element(kind: str, rng: Random, negative: bool) -> int:
    """An element of one sign, or an accumulator near that sign's limit.

    With all products of one sign, it does not matter after which of them a sum is clamped.
    """
    if kind == "s32":
        gap = rng.getrandbits(rng.randint(1, 22))
        return 2**31 + gap if negative else 2**31 - 1 - gap
    bits = width(kind)
    if kind.startswith("u"):
        return rng.getrandbits(bits)
    return rng.getrandbits(bits - 1) | negative << (bits - 1)


def elements(kind: str, bits: int, rng: Random, negative: bool | None) -> int:
    """`bits` bits of packed elements: ordinary ones, or else saturating ones of the given sign."""
    packed = 0
    for offset in range(0, bits, width(kind)):
        value = element(kind, rng) if negative is None else saturating_element(kind, rng, negative)
        packed |= value << offset
    return packed


def signs(a: str, b: str, limit: str) -> list[bool | None]:
    """The sign of A, B and C that drives sums over the "upper" or the "lower" limit, or over "none"."""
    if limit == "none":
        return [None, None, None]
    lower = limit == "lower"
    return [lower, lower and a.startswith("u") and b.startswith("s"), lower]


@cache
def fragments(kinds: tuple[str, str, str], counts: tuple[int, int, int]) -> Table:
    rng = Random("mma")
    limits = ["none", "upper", "lower"] if kinds[0][0] in "su" else ["none"]
    rows = []
    for limit in limits:
        for _ in range(WARP):
            row = []
            for kind, count, negative in zip(kinds, counts, signs(kinds[0], kinds[1], limit)):
                row += [elements(kind, width(register_kind(kind)), rng, negative) for _ in range(count)]
            rows.append(row)
    return rows


def mma(shape: str, modifiers: str, types: str, operation: str = "") -> Form:
    d, a, b, c = types.split(".")
    m, n, k = dimensions(shape)
    # With f16, m8n8k4 computes four products, each in eight threads.
    threads = 8 if shape == "m8n8k4" and a == "f16" else WARP

    def count(size: int, kind: str) -> int:
        return size * width(kind) // width(register_kind(kind)) // threads

    counts = (count(m * k, a), count(k * n, b), count(m * n, c))
    results = ["f16x2" if d == "f16" else d] * count(m * n, d)
    vectors = [registers("%d", len(results))]
    operands: list[str] = []
    for kind, length in zip((a, b, c), counts):
        vectors.append(registers("%a", length, len(operands)))
        operands += [register_kind(kind)] * length
    opcode = f"mma.sync.aligned.{shape}.{modifiers}.{types}{operation}"
    return wrap(opcode, [f"{opcode} {', '.join(vectors)}"], results, operands, fragments((a, b, c), counts))


def mma_forms() -> Iterator[Form]:
    for types in spellings("f16 f32", "f16.f16", "f16 f32"):
        for layouts in spellings("row col", "row col"):
            yield mma("m8n8k4", layouts, types)
    products = [
        ("m16n8k8 m16n8k16", "row.col", ["f16.f16.f16.f16 f32.f16.f16.f32 f32.bf16.bf16.f32"]),
        ("m16n8k4 m16n8k8", "row.col", ["f32.tf32.tf32.f32"]),
        ("m8n8k4 m16n8k4 m16n8k8 m16n8k16", "row.col", ["f64.f64.f64.f64"]),
        ("m8n8k4", "row.col.rn row.col.rz row.col.rm row.col.rp", ["f64.f64.f64.f64"]),
        ("m16n8k16 m16n8k32", "row.col", ["f32", "e4m3 e5m2", "e4m3 e5m2", "f32"]),
        ("m16n8k16 m16n8k32", "row.col", ["f16", "e4m3 e5m2", "e4m3 e5m2", "f16"]),
        ("m8n8k16 m16n8k16 m16n8k32", "row.col row.col.satfinite", ["s32", "u8 s8", "u8 s8", "s32"]),
        ("m8n8k32 m16n8k32 m16n8k64", "row.col row.col.satfinite", ["s32", "u4 s4", "u4 s4", "s32"]),
    ]
    for shapes, choices, parts in products:
        for shape in shapes.split():
            for types in spellings(*parts):
                for modifiers in choices.split():
                    yield mma(shape, modifiers, types)
    for shape in ("m8n8k128", "m16n8k128", "m16n8k256"):
        for operation in (".xor.popc", ".and.popc"):
            yield mma(shape, "row.col", "s32.b1.b1.s32", operation)


@cache
def matrices(a: str, c: str, limit: str) -> bytes:
    rng = Random("wmma")
    regions = [elements(kind, 8 * REGION, rng, negative) for kind, negative in zip((a, a, c), signs(a, a, limit))]
    return b"".join(region.to_bytes(REGION, "little") for region in regions)


def wmma(shape: str, layouts: str, types: str, variant: str, limit: str) -> Form:
    """Loads A, B and C, multiplies and stores D.

    Where C and D have one layout, addresses are generic and strides are the default ones. Otherwise addresses are
    global, and the loads have padded strides.
    """
    m, n, k = dimensions(shape)
    d, a, c = types.split(".")
    layout = dict(zip("abcd", layouts.split(".")))
    padded = layout["c"] != layout["d"]
    space = ".global" if padded else ""
    lines = [] if padded else ["cvta.global.u64 %in, %in", "cvta.global.u64 %out, %out"]
    vector = {}
    moves = {}
    for index, (name, kind, rows, columns) in enumerate(
        [("a", a, m, k), ("b", a, k, n), ("c", c, m, n), ("d", d, m, n)]
    ):
        count = rows * columns * width(kind) // width(register_kind(kind)) // WARP
        if kind == "f16" and name in "ab":
            count = 8
        vector[name] = registers(f"%{name}", count)
        lines.append(f".reg .{register_kind(kind)} %{name}<{count}>")
        leading = columns if layout[name] == "row" else rows
        tail = f"{name}.sync.aligned.{layout[name]}.{shape}{space}.{kind}"
        if name == "d":
            stride = f", {leading}" if padded else ""
            moves[name] = f"wmma.store.{tail} [%out], {vector[name]}{stride}"
            continue
        # A row's start must be aligned, which the default stride does not give the narrowest matrices.
        unit = 256 // width(kind)
        needs_stride = padded or leading * width(kind) < 128
        stride = f", {leading + -leading % unit + unit}" if needs_stride else ""
        moves[name] = f"wmma.load.{tail} {vector[name]}, [%in+{index * REGION}]{stride}"
    operation = f".{variant}" if variant.endswith("popc") else ""
    rounding = f".{variant}" if variant.startswith("r") else ""
    saturation = ".satfinite" if variant == "satfinite" else ""
    named = f"{d}.{c}" if a == "f16" else f"{d}.{a}.{a}.{c}"
    opcode = f"wmma.mma{operation}.sync.aligned.{layout['a']}.{layout['b']}.{shape}{rounding}.{named}{saturation}"
    lines += [moves["a"], moves["b"], moves["c"]]
    lines.append(f"{opcode} {vector['d']}, {vector['a']}, {vector['b']}, {vector['c']}")
    lines.append(moves["d"])
    title = f"{opcode} c.{layout['c']} d.{layout['d']}"
    if limit != "none":
        title += f" at the {limit} limit"
    slots = m * n * width(d) // 8 // SLOT // WARP
    return Form(title, entry(lines), matrices(a, c, limit), WARP, ["bits"] * slots)


def wmma_forms() -> Iterator[Form]:
    common = "m16n16k16 m8n32k16 m32n8k16"
    products = [
        (common, "f16.f16.f16 f16.f16.f32 f32.f16.f16 f32.f16.f32 f32.bf16.f32", "-"),
        (common, "s32.s8.s32 s32.u8.s32", "- satfinite"),
        ("m16n16k8", "f32.tf32.f32", "-"),
        ("m8n8k4", "f64.f64.f64", "- rn rz rm rp"),
        ("m8n8k32", "s32.s4.s32 s32.u4.s32", "- satfinite"),
        ("m8n8k128", "s32.b1.s32", "xor.popc and.popc"),
    ]
    for shapes, choices, variants in products:
        for spelling in spellings(shapes, choices):
            shape, types = spelling.split(".", 1)
            a = types.split(".")[1]
            factors = "row.col" if width(a) < 8 else "row.row row.col col.row col.col"
            for variant in variants.split():
                accumulators = "row.row col.col row.col col.row" if variant in ("-", "xor.popc") else "row.row"
                for layouts in spellings(factors, accumulators):
                    yield wmma(shape, layouts, types, variant, "none")
                if a[0] in "su":
                    yield wmma(shape, "row.col.row.row", types, variant, "upper")
                if a[0] == "s":
                    yield wmma(shape, "row.col.row.row", types, variant, "lower")


def moves() -> Iterator[Form]:
    """Each thread owns one 16-byte row of shared memory, and gives the instruction another thread's row."""
    rng = Random("ldmatrix")
    table = [[rng.getrandbits(32) for _ in range(4)] for _ in range(WARP)]
    words = ["b32"] * 4
    setup = [
        ".shared .align 16 .b8 rows[512]",
        ".reg .b64 %own, %other",
        "mov.u64 %own, rows",
        "mad.lo.u32 %flag, %t, 5, 3",
        "and.b32 %flag, %flag, 31",
        "mad.wide.u32 %other, %flag, 16, %own",
        "mad.wide.u32 %own, %t, 16, %own",
        f"st.shared.v4.b32 [%own], {registers('%a', 4)}",
        "bar.sync 0",
    ]
    for count in (1, 2, 4):
        for tail in spellings(f"sync.aligned.m8n8.x{count}", "- trans", "- shared shared::cta", "b16"):
            start = setup if "shared" in tail else [*setup, "cvta.shared.u64 %other, %other"]
            body = [*start, f"ldmatrix.{tail} {registers('%d', count)}, [%other]"]
            yield wrap(f"ldmatrix.{tail}", body, words[:count], words, table)
            body = [*start, f"stmatrix.{tail} [%other], {registers('%a', count)}", "bar.sync 0"]
            body.append(f"ld.shared.v4.b32 {registers('%d', 4)}, [%own]")
            yield wrap(f"stmatrix.{tail}", body, words, words, table)
    yield plain("movmatrix.sync.aligned.m8n8.trans.b16", "b32", ["b32"], table)


def forms() -> Iterator[Form]:
    yield from moves()
    yield from mma_forms()
    yield from wmma_forms()
