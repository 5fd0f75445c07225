"""Tables of edge and random operands, as bit patterns. Each table has its own fixed seed."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from .form import WARP, Table, width


@dataclass(frozen=True)
class Format:
    """A binary floating-point format in the manner of IEEE 754."""

    exponent: int
    fraction: int

    @property
    def bias(self) -> int:
        return (1 << (self.exponent - 1)) - 1

    @property
    def sign(self) -> int:
        return 1 << (self.exponent + self.fraction)

    @property
    def normal(self) -> int:
        return 1 << self.fraction

    @property
    def one(self) -> int:
        return self.bias * self.normal

    @property
    def infinity(self) -> int:
        return self.sign - self.normal

    def encode(self, value: float) -> int:
        """Rounds towards zero."""
        if value < 0:
            return self.sign | self.encode(-value)
        if value == 0:
            return 0
        power = max(math.frexp(value)[1] - 1, 1 - self.bias)
        significand = int(math.ldexp(value, self.fraction - power))
        bits = (power + self.bias - 1) * self.normal + significand
        return min(bits, self.infinity - 1)

    def magnitude(self, bits: int) -> float:
        """The absolute value, with the top exponent read as an ordinary one."""
        field, significand = divmod(bits % self.sign, self.normal)
        if field:
            significand += self.normal
        return math.ldexp(significand, max(field, 1) - self.bias - self.fraction)

    def specials(self) -> list[int]:
        """Both signs of zero, the least subnormal and infinity; a quiet and a signalling NaN."""
        positive = [0, 1, self.infinity]
        negative = [self.sign | bits for bits in positive]
        nans = [self.infinity | self.normal // 2, self.sign | self.infinity | self.normal // 4]
        return positive + negative + nans

    def edges(self) -> list[int]:
        positive = [self.normal - 1, self.normal, self.one, self.infinity - 1]
        negative = [self.sign | self.one, self.sign | (self.infinity - 1)]
        return self.specials() + positive + negative

    def random(self, rng: Random) -> int:
        """Any pattern at all one time in four, and otherwise a value within a few binades of one."""
        if rng.random() < 0.25:
            return rng.randrange(2 * self.sign)
        bits = self.one + rng.randrange(-4 * self.normal, 3 * self.normal)
        return bits | rng.choice([0, self.sign])


FORMATS = {
    "e4m3": Format(4, 3),
    "e5m2": Format(5, 2),
    "f16": Format(5, 10),
    "bf16": Format(8, 7),
    "tf32": Format(8, 10),
    "f32": Format(8, 23),
    "f64": Format(11, 52),
}

# Operands that are not a whole PTX type: their edges, and a bound for their random values.
RANGES = {
    "pred": ([0, 1], 2),
    "shift": ([0, 1, 15, 16, 31, 32, 33, 63, 64, 256, 0xFFFFFFFF], 66),
    "position": ([0, 1, 8, 31, 32, 33, 63, 64, 255], 48),
    "lane": ([0, 1, 31], 32),
}


def edges(kind: str) -> list[int]:
    if kind in RANGES:
        return RANGES[kind][0]
    if kind in FORMATS:
        return FORMATS[kind].edges()
    top = 1 << (width(kind) - 1)
    return [0, 1, 2, top - 1, top, top + 1, 2 * top - 2, 2 * top - 1]


def random_value(kind: str, rng: Random) -> int:
    if kind in RANGES:
        return rng.randrange(RANGES[kind][1])
    if kind in FORMATS:
        return FORMATS[kind].random(rng)
    bits = width(kind)
    length = rng.choice([bits, rng.randint(1, bits)])
    value = rng.getrandbits(length) * rng.choice([1, -1])
    return value % (1 << bits)


def fill(rows: Table, kinds: Sequence[str], least: int = 32) -> Table:
    """Adds at least `least` random rows, up to a whole number of warps."""
    rng = Random(" ".join(kinds))
    count = least + -(len(rows) + least) % WARP
    added = [[random_value(kind, rng) for kind in kinds] for _ in range(count)]
    return [*rows, *added]


def pack(table: Table, bits: int = 16) -> Table:
    """Makes two-element operands. Each row of the table is the low half of one row and the high half of another."""
    others = list(table)
    Random("pack").shuffle(others)
    return [[low | high << bits for low, high in zip(row, other)] for row, other in zip(table, others)]


@cache
def general(*kinds: str) -> Table:
    """Every pair of edges in the first two operands, with any edges in the rest; then random rows."""
    if kinds[0].endswith("x2"):
        halves = general(*(kind.removesuffix("x2") for kind in kinds))
        return [[value % 2 if kind == "pred" else value for kind, value in zip(kinds, row)] for row in pack(halves)]
    rng = Random("edges")
    rows = []
    for first in itertools.product(*(edges(kind) for kind in kinds[:2])):
        rest = [rng.choice(edges(kind)) for kind in kinds[2:]]
        rows.append([*first, *rest])
    return fill(rows, kinds, max(28, 128 - len(rows)))


def rounding_pairs(shape: Format) -> list[list[int]]:
    """Pairs whose sum, product or quotient is a tie, near one, or at either end of the normal range."""
    half_ulp = shape.encode(2.0 ** -(shape.fraction + 1))
    half = shape.encode(0.5)
    two = shape.encode(2)
    largest = shape.infinity - 1
    half_top_ulp = largest + 1 - (shape.fraction + 2) * shape.normal
    groups = [
        ([shape.one, shape.one + 1], [half_ulp - 1, half_ulp, half_ulp + 1]),
        ([shape.normal - 1, shape.normal, shape.normal + 1], [shape.one - 2, shape.one - 1, shape.one + 1]),
        ([1, 3, 2 * shape.normal - 1], [half, two]),
        ([largest], [half_top_ulp - 1, half_top_ulp, shape.one - 1, shape.one + 1]),
        ([shape.one + 1, shape.one + 3], [shape.encode(1.5)]),
        ([shape.normal + 1], [shape.normal]),
    ]
    pairs = []
    for lefts, rights in groups:
        for left, right, sign in itertools.product(lefts, rights, [0, shape.sign]):
            pairs.append([left, right | sign])
    return pairs


def fused_triples(shape: Format) -> list[list[int]]:
    """Operands for which a*b+c cancels, or is decided by bits that a rounded product loses."""
    rng = Random("fused")
    addends = [0, shape.sign, 1, shape.sign | 1]
    rows = [[*pair, rng.choice(addends)] for pair in rounding_pairs(shape)]
    for left, right in rounding_pairs(shape)[:12]:
        rows.append([right, shape.one, left])
    for addend in addends:
        rows.append([shape.one + 1, shape.encode(1.5), addend])
        rows.append([shape.one + 3, shape.encode(1.5), addend])
        rows.append([0, shape.sign | shape.one, addend])
        rows.append([shape.normal, shape.normal, shape.normal | addend & shape.sign])
        rows.append([shape.normal, shape.sign | shape.normal, shape.normal | addend & shape.sign])
    rows.append([shape.infinity - 1, shape.encode(2), shape.sign | (shape.infinity - 1)])
    for _ in range(16):
        left = shape.one + rng.randrange(shape.normal)
        right = shape.one + rng.randrange(shape.normal)
        product = shape.magnitude(left) * shape.magnitude(right)
        rows.append([left, right, shape.encode(-product)])
    return rows


@cache
def arithmetic(kind: str, count: int) -> Table:
    """`count` float operands: the general edges, and those that test rounding."""
    if kind.endswith("x2"):
        return pack(arithmetic(kind.removesuffix("x2"), count))
    shape = FORMATS[kind]
    rows = list(general(*[kind] * count))
    if count == 1:
        top = shape.infinity - 2 * shape.normal
        centres = [
            shape.normal,
            shape.normal // 4,
            shape.one,
            shape.encode(4),
            shape.encode(9),
            top,
            top + shape.normal,
        ]
        rows += [[centre + step] for centre in centres for step in (-1, 0, 1)]
    elif count == 2:
        rows += rounding_pairs(shape)
    else:
        rows += fused_triples(shape)
    return fill(rows, [kind] * count, 0)
