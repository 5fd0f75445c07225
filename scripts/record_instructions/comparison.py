"""Comparisons and selections."""

from collections.abc import Iterator
from random import Random

from .form import Form, plain, spellings, width, written
from .operands import general

ORDERS = "eq ne lt le gt ge"
FLOAT_ORDERS = f"{ORDERS} equ neu ltu leu gtu geu num nan"
SELECTED = "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64"


def comparisons() -> Iterator[tuple[str, str, str]]:
    """Each comparison, with its `.ftz` or nothing, and its operands' type."""
    groups = [
        ("b16 b32 b64", "eq ne", ""),
        ("s16 s32 s64", ORDERS, ""),
        ("u16 u32 u64", f"{ORDERS} lo ls hi hs", ""),
        ("f32 f64 f16 f16x2 bf16 bf16x2", FLOAT_ORDERS, ""),
        ("f32 f16 f16x2", FLOAT_ORDERS, ".ftz"),
    ]
    for kinds, orders, flush in groups:
        for kind in kinds.split():
            for order in orders.split():
                yield order, flush, kind


def compare(text: str, results: list[str], kind: str) -> Form:
    source = kind if "f" in kind else f"b{width(kind)}"
    operands = [source, source, "pred"]
    return written(text, results, operands, general(*operands))


def setp() -> Iterator[Form]:
    rng = Random("setp")
    for order, flush, kind in comparisons():
        results = ["pred"] if kind in ("f16", "bf16") else ["pred", "pred"]
        target = "%d0" if len(results) == 1 else "%d0|%d1"
        if "f16" not in kind:
            yield compare(f"setp.{order}{flush}.{kind} %d0, %a0, %a1", ["pred"], kind)
        yield compare(f"setp.{order}{flush}.{kind} {target}, %a0, %a1", results, kind)
        for operator in ("and", "or", "xor"):
            third = rng.choice(["%a2", "!%a2"])
            yield compare(f"setp.{order}.{operator}{flush}.{kind} {target}, %a0, %a1, {third}", results, kind)


def set_results(kind: str) -> list[str]:
    if kind.endswith("x2"):
        return [kind, "u32", "s32"]
    if kind == "f16":
        return ["u16", "s16", "u32", "s32", "f16", "bf16"]
    if kind == "bf16":
        return ["u16", "s16", "u32", "s32"]
    return ["u32", "s32", "f32", "f16", "bf16"]


def set_value() -> Iterator[Form]:
    """Every comparison and pair of types; boolean operators on a sample of them."""
    rng = Random("set")
    for order, flush, kind in comparisons():
        for result in set_results(kind):
            yield compare(f"set.{order}{flush}.{result}.{kind} %d0, %a0, %a1", [result], kind)
        result = rng.choice(set_results(kind))
        for operator in ("and", "or", "xor"):
            third = rng.choice(["%a2", "!%a2"])
            yield compare(f"set.{order}.{operator}{flush}.{result}.{kind} %d0, %a0, %a1, {third}", [result], kind)


def selections() -> Iterator[Form]:
    for kind in SELECTED.split():
        bits = f"b{width(kind)}"
        yield plain(f"selp.{kind}", bits, [bits, bits, "pred"], general(bits, bits, "pred"))
        for flush, test in [("", "s32"), ("", "f32"), (".ftz", "f32")]:
            table = [[row[1], row[2], row[0]] for row in general(test, bits, bits)]
            yield plain(f"slct{flush}.{kind}.{test}", bits, [bits, bits, test], table)
    for opcode in spellings("testp", "finite infinite number notanumber normal subnormal", "f32 f64"):
        kind = opcode[-3:]
        yield plain(opcode, "pred", [kind], general(kind))


def forms() -> Iterator[Form]:
    yield from setp()
    yield from set_value()
    yield from selections()
