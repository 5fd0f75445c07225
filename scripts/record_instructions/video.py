"""A sample of the video instructions, whose selectors make too many forms to list."""

from collections.abc import Iterator
from functools import cache
from random import Random

from .form import Form, Table, spellings, written
from .operands import general

SELECTORS = ["", "", "", ".b0", ".b1", ".b2", ".b3", ".h0", ".h1"]
ORDERS = ["eq", "ne", "lt", "le", "gt", "ge"]
SIGNS = "u32 s32"
WORDS = ["b32"] * 3


@cache
def table() -> Table:
    """Edges of whole words, edges in each byte, and random words."""
    rng = Random("video")
    rows = list(general(*WORDS))
    chosen = rng.sample(rows[:64], 24) + rows[64:80]
    for _ in range(24):
        words = [bytes(rng.choices([0, 1, 0x7F, 0x80, 0xFF], k=4)) for _ in WORDS]
        chosen.append([int.from_bytes(word, "little") for word in words])
    return chosen


def form(text: str) -> Form:
    return written(text, ["b32"], WORDS, table())


def scalar_variants(opcode: str, rng: Random) -> Iterator[Form]:
    """The plain form, one with a secondary operation and one that merges."""

    def sources() -> str:
        return f"%a0{rng.choice(SELECTORS)}, %a1{rng.choice(SELECTORS)}"

    yield form(f"{opcode} %d0, {sources()}")
    yield form(f"{opcode}.{rng.choice(['add', 'min', 'max'])} %d0, {sources()}, %a2")
    yield form(f"{opcode} %d0{rng.choice(SELECTORS[3:])}, {sources()}, %a2")


def scalar() -> Iterator[Form]:
    rng = Random("scalar")
    for opcode in spellings("vadd vsub vabsdiff vmin vmax", SIGNS, "u32.u32 u32.s32 s32.u32 s32.s32", "- sat"):
        yield from scalar_variants(opcode, rng)
    for opcode in spellings("vshl vshr", SIGNS, SIGNS, "u32", "- sat", "clamp wrap"):
        yield from scalar_variants(opcode, rng)
    for opcode in spellings("vset", SIGNS, SIGNS, " ".join(ORDERS)):
        yield from scalar_variants(opcode, rng)
    for opcode in spellings("vmad", SIGNS, SIGNS, SIGNS, "- po", "- sat", "- shr7 shr15"):
        negations = ["   "] if ".po" in opcode else ["   ", "-  ", " - ", "  -", "-- "]
        first, second, third = (sign.strip() for sign in rng.choice(negations))
        left = f"{first}%a0{rng.choice(SELECTORS)}"
        right = f"{second}%a1{rng.choice(SELECTORS)}"
        yield form(f"{opcode} %d0, {left}, {right}, {third}%a2")


def simd_variants(opcode: str, lanes: int, rng: Random) -> Iterator[Form]:
    """The form with default selectors half of the time, and always one with a mask and selectors."""
    letter = "h" if lanes == 2 else "b"
    written_lanes = sorted(rng.sample(range(lanes), rng.randint(1, lanes)), reverse=True)
    mask = "".join(map(str, written_lanes))
    left = "".join(map(str, rng.choices(range(2 * lanes), k=lanes)))
    right = "".join(map(str, rng.choices(range(2 * lanes), k=lanes)))
    if rng.random() < 0.5:
        yield form(f"{opcode} %d0, %a0, %a1, %a2")
    yield form(f"{opcode} %d0.{letter}{mask}, %a0.{letter}{left}, %a1.{letter}{right}, %a2")


def simd() -> Iterator[Form]:
    rng = Random("simd")
    for lanes in (2, 4):
        for name in ("vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax"):
            for opcode in spellings(f"{name}{lanes}", "u32.u32.u32 s32.s32.s32 u32.s32.u32 s32.u32.s32", "- sat add"):
                yield from simd_variants(opcode, lanes, rng)
        for opcode in spellings(f"vset{lanes}", "u32.u32 s32.s32 s32.u32", " ".join(ORDERS), "- add"):
            yield from simd_variants(opcode, lanes, rng)


def forms() -> Iterator[Form]:
    yield from scalar()
    yield from simd()
