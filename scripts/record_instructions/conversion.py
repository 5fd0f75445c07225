"""cvt and cvt.pack."""

from collections.abc import Iterator
from functools import cache
from random import Random

from .floating import ROUNDINGS
from .form import Form, Table, plain, spellings, width, wrap
from .operands import FORMATS, edges, fill

INTEGERS = ["u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
TO_WHOLE = "rni rzi rmi rpi"


def column(values: list[int], kind: str) -> Table:
    return fill([[value] for value in dict.fromkeys(values)], [kind], 16)


def integers_near(centres: list[int], bits: int) -> Table:
    kind = f"b{max(bits, 16)}"
    values = [sign * (centre + step) for centre in centres for step in (-1, 0, 1) for sign in (1, -1)]
    return column(edges(kind) + [value % (1 << width(kind)) for value in values], kind)


def floats_near(centres: list[float], kind: str) -> Table:
    shape = FORMATS[kind]
    values = shape.edges()
    for centre in centres:
        bits = shape.encode(centre)
        for neighbour in (max(bits - 1, 0), bits, bits + 1):
            values += [neighbour, neighbour | shape.sign]
    return column(values, kind)


@cache
def integer_limits(bits: int) -> Table:
    return integers_near([1 << power for power in (1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 63)], bits)


@cache
def integer_ties(bits: int, target: str) -> Table:
    """Integers halfway between two floats of the target's type, and at the limit of f16."""
    precision = FORMATS[target].fraction + 1
    centres = [65504, 65520, 1 << 7]
    for power in (precision, bits - 2, bits - 1):
        if precision <= power < bits:
            half = 1 << (power - precision)
            centres += [(1 << power) + half, (1 << power) + 3 * half, (2 << power) - half]
    return integers_near(centres, bits)


@cache
def whole_number_edges(kind: str, bits: int) -> Table:
    """Halves, the limits of integers of this many bits, and the point where the floats become whole."""
    limits = [2.0 ** (bits - 1), 2.0**bits]
    centres = [0.5, 1, 1.5, 2.5, 2.0 ** FORMATS[kind].fraction, *limits]
    centres += [limit - gap for limit in limits for gap in (0.5, 1)]
    return floats_near(centres, kind)


@cache
def narrowing_edges(source: str, target: str) -> Table:
    """Values of the target's type at the ends of its ranges, and the ties above them."""
    shape = FORMATS[target if target != "f64" else "f32"]
    largest = 0x7E if target == "e4m3" else shape.infinity - 1
    centres = []
    for bits in (0, 1, shape.normal - 1, shape.normal, shape.one, shape.one + 1, largest):
        low = shape.magnitude(bits)
        high = shape.magnitude(bits + 1)
        centres += [low, (low + high) / 2]
    centres.append(shape.magnitude(largest + 1))
    centres.append(shape.magnitude(shape.normal) - shape.magnitude(1) / 4)
    return floats_near(centres, source)


def flushes(target: str, source: str) -> str:
    return "- ftz" if "f32" in (target, source) else "-"


def from_integers() -> Iterator[Form]:
    for source in INTEGERS:
        bits = width(source)
        for target in INTEGERS:
            for opcode in spellings("cvt", "- sat", target, source):
                yield plain(opcode, target, [source], integer_limits(bits))
            if width(target) < 32:
                opcode = f"cvt.{target}.{source}"
                body = [f"{opcode} %d0, %a0"]
                yield wrap(f"{opcode} into b32", body, ["b32"], [source], integer_limits(bits))
        for target in FLOATS:
            for opcode in spellings("cvt", ROUNDINGS, flushes(target, source), "- sat", target, source):
                yield plain(opcode, target, [source], integer_ties(bits, target))


def from_floats() -> Iterator[Form]:
    for source in FLOATS:
        for target in INTEGERS:
            table = whole_number_edges(source, width(target))
            for opcode in spellings("cvt", TO_WHOLE, flushes(target, source), "- sat", target, source):
                yield plain(opcode, target, [source], table)
        for target in FLOATS:
            if target == source:
                roundings = f"- {TO_WHOLE}"
                table = whole_number_edges(source, 8)
            else:
                roundings = f"- {ROUNDINGS}"
                table = narrowing_edges(source, target)
            for opcode in spellings("cvt", roundings, flushes(target, source), "- sat", target, source):
                yield plain(opcode, target, [source], table)


def paired(table: Table) -> Table:
    others = list(table)
    Random("paired").shuffle(others)
    return [[*row, *other] for row, other in zip(table, others)]


def narrow() -> Iterator[Form]:
    for target in ("f16", "bf16"):
        table = narrowing_edges("f32", target)
        for opcode in spellings("cvt", "rn rz", "relu satfinite relu.satfinite", target, "f32"):
            yield plain(opcode, target, ["f32"], table)
        for opcode in spellings("cvt", "rn rz", "- relu", "- satfinite", f"{target}x2", "f32"):
            yield plain(opcode, f"{target}x2", ["f32", "f32"], paired(table))
    for opcode in spellings("cvt", "rna rn rz", "- satfinite", "- relu", "tf32.f32"):
        yield plain(opcode, "f32", ["f32"], narrowing_edges("f32", "tf32"))
    every_byte = [[byte | (byte * 37 + 11) % 256 << 8] for byte in range(256)]
    for element in ("e4m3", "e5m2"):
        kind = f"{element}x2"
        singles = paired(narrowing_edges("f32", element))
        halves = [[low | high << 16] for low, high in paired(narrowing_edges("f16", element))]
        for relu in ("", ".relu"):
            yield plain(f"cvt.rn.satfinite{relu}.{kind}.f32", kind, ["f32", "f32"], singles)
            yield plain(f"cvt.rn.satfinite{relu}.{kind}.f16x2", kind, ["f16x2"], halves)
            yield plain(f"cvt.rn{relu}.f16x2.{kind}", "f16x2", [kind], every_byte)


def packs() -> Iterator[Form]:
    rng = Random("cvt.pack")
    table = [[*row, rng.getrandbits(32)] for row in paired(integer_limits(32))]
    for opcode in spellings("cvt.pack.sat", "u16 s16", "s32"):
        yield plain(opcode, "b32", ["b32"] * 2, table)
    for opcode in spellings("cvt.pack.sat", "u8 s8 u4 s4 u2 s2", "s32.b32"):
        yield plain(opcode, "b32", ["b32"] * 3, table)


def forms() -> Iterator[Form]:
    yield from from_integers()
    yield from from_floats()
    yield from narrow()
    yield from packs()
