"""Float arithmetic that the ISA defines exactly."""

from collections.abc import Iterator

from .form import Form, plain, spellings
from .operands import arithmetic

ROUNDINGS = "rn rz rm rp"
HALVES = "f16 f16x2 bf16 bf16x2"


def uniform(count: int, kinds: str, *parts: str) -> Iterator[Form]:
    for kind in kinds.split():
        for opcode in spellings(*parts, kind):
            yield plain(opcode, kind, [kind] * count, arithmetic(kind, count))


def forms() -> Iterator[Form]:
    yield from uniform(2, "f32 f64", "add sub mul", f"- {ROUNDINGS}", "- ftz", "- sat")
    yield from uniform(3, "f32 f64", "fma mad", ROUNDINGS, "- ftz", "- sat")
    yield from uniform(2, "f32 f64", "div", ROUNDINGS, "- ftz")
    yield from uniform(1, "f32", "rcp sqrt", ROUNDINGS, "- ftz")
    yield from uniform(1, "f64", "rcp sqrt", ROUNDINGS)
    yield from uniform(2, "f32 f64", "copysign")
    yield from uniform(2, HALVES, "add sub mul", "- rn", "- ftz", "- sat")
    yield from uniform(3, HALVES, "fma.rn", "- ftz", "- sat relu")
    yield from uniform(1, f"f32 f64 {HALVES}", "abs neg", "- ftz")
    yield from uniform(2, f"f32 f64 {HALVES}", "min max", "- ftz", "- NaN", "- xorsign.abs")
