"""Approximate instructions, on the operands for which the ISA states a result or an error.

A tolerance is the stated error, plus the distance of a correctly rounded result from the true one.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from .form import Form, Table, plain, spellings
from .operands import FORMATS, arithmetic, general, pack

SINGLE = FORMATS["f32"]


def approximate(opcodes: str, kind: str, table: Table, ulp: int, absolute: float = 0) -> Iterator[Form]:
    for opcode in spellings(*opcodes.split(","), kind):
        form = plain(opcode, kind, [kind] * len(table[0]), table)
        yield replace(form, tolerance=(ulp, absolute))


def within(kind: str, limit: float, fixed: list[int]) -> Table:
    """The fixed operands, then random ones of at most this magnitude."""
    rng = Random(kind)
    values = [FORMATS[kind].encode(rng.uniform(-limit, limit)) for _ in range(128 - len(fixed))]
    return [[value] for value in fixed + values]


def near_a_limit(quotient: float) -> bool:
    """Whether the permitted error could decide if the quotient is flushed or overflows."""
    return any(math.isclose(quotient, limit, rel_tol=1e-6) for limit in (2.0**-126, 2.0**128))


def quotients(full_range: bool) -> Table:
    rows = []
    for row in arithmetic("f32", 2):
        dividend, divisor = map(SINGLE.magnitude, row)
        bounded = full_range or 2.0**-126 <= divisor <= 2.0**126
        if bounded and not (divisor and near_a_limit(dividend / divisor)):
            rows.append(row)
    return rows[len(rows) % 32 :]


def singles() -> Iterator[Form]:
    anything = general("f32")
    yield from approximate("div.approx, - ftz", "f32", quotients(False), 3)
    yield from approximate("div.full, - ftz", "f32", quotients(True), 3)
    yield from approximate("rcp.approx, - ftz", "f32", anything, 2)
    yield from approximate("sqrt.approx rsqrt.approx, - ftz", "f32", anything, 3)
    yield from approximate("lg2.approx, - ftz", "f32", anything, 5, 2**-22 + 2**-25)
    powers = [SINGLE.encode(power) for power in (-150, -149, -140.5, -127, -126, -125.5, 0.5, 127, 127.5, 128)]
    yield from approximate("ex2.approx, - ftz", "f32", within("f32", 130, SINGLE.edges() + powers), 2)
    yield from approximate("tanh.approx", "f32", within("f32", 5, SINGLE.edges()), 2**13 + 1)
    angles = SINGLE.specials() + [SINGLE.encode(step * math.pi / 2) for step in range(-4, 5)]
    circular = "sin.approx cos.approx, - ftz"
    yield from approximate(circular, "f32", within("f32", 2 * math.pi, angles), 0, 2**-20.5 + 2**-25)
    for form in approximate(circular, "f32", within("f32", 100 * math.pi, []), 0, 2**-14.7 + 2**-25):
        yield replace(form, name=f"{form.name} within 100 pi")


def doubles() -> Iterator[Form]:
    """The ISA states no error for these, only their results on special operands."""
    shape = FORMATS["f64"]
    specials = [bits for bits in shape.specials() if bits % shape.sign != 1]
    subnormals = [shape.normal // 2, shape.sign | shape.normal // 2]
    flushed = [[bits] for bits in specials + subnormals] * 4
    kept = [[bits] for bits in [*specials, shape.encode(-1), shape.encode(-3)]] * 4
    yield from approximate("rcp rsqrt, approx.ftz", "f64", flushed, 0)
    yield from approximate("rsqrt.approx", "f64", kept, 0)


def halves() -> Iterator[Form]:
    stated = [("f16", "ex2.approx", 14, 2**-10.987 + 2**-12), ("bf16", "ex2.approx.ftz", 120, 2**-8 + 2**-9)]
    for kind, exponential, limit, tanh_error in stated:
        powers = within(kind, limit, FORMATS[kind].edges())
        slopes = within(kind, 4, FORMATS[kind].edges())
        yield from approximate(exponential, kind, powers, 3)
        yield from approximate(exponential, f"{kind}x2", pack(powers), 3)
        yield from approximate("tanh.approx", kind, slopes, 0, tanh_error)
        yield from approximate("tanh.approx", f"{kind}x2", pack(slopes), 0, tanh_error)


def forms() -> Iterator[Form]:
    yield from singles()
    yield from doubles()
    yield from halves()
