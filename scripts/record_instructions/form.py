"""An instruction form, and the kernel that wraps it."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

HEADER = ".version 8.7\n.target sm_90\n.address_size 64\n"
SLOT = 8
WARP = 32
FLOAT_KINDS = {"f16", "bf16", "f16x2", "bf16x2", "f32", "f64", "e4m3x2", "e5m2x2"}

# A row of operands for each thread.
Table = Sequence[Sequence[int]]


@dataclass(frozen=True)
class Form:
    name: str
    kernel: str
    input: bytes
    threads: int
    results: Sequence[str]
    tolerance: tuple[int, float] | None = None


def width(kind: str) -> int:
    """The number of bits in a PTX type."""
    if kind == "pred":
        return 1
    if kind.endswith("x2"):
        return 2 * width(kind.removesuffix("x2"))
    if kind in ("e4m3", "e5m2"):
        return 8
    return int(re.sub(r"\D", "", kind))


def spellings(*parts: str) -> Iterator[str]:
    """Every dotted choice of one word from each part, where "-" stands for no word."""
    for words in itertools.product(*(part.split() for part in parts)):
        yield ".".join(word for word in words if word != "-")


def registers(prefix: str, count: int, start: int = 0) -> str:
    """A vector of numbered registers."""
    names = [f"{prefix}{number}" for number in range(start, start + count)]
    return "{" + ", ".join(names) + "}"


def entry(lines: Iterable[str]) -> str:
    """A kernel that runs the lines with its buffers' global addresses in %in and %out."""
    prologue = [
        ".reg .b64 %in, %out",
        "ld.param.u64 %in, [in]",
        "ld.param.u64 %out, [out]",
        "cvta.to.global.u64 %in, %in",
        "cvta.to.global.u64 %out, %out",
    ]
    body = "".join(f"{line};\n" for line in [*prologue, *lines, "ret"])
    return ".visible .entry k(.param .u64 in, .param .u64 out)\n{\n" + body + "}\n"


def load(index: int, kind: str) -> list[str]:
    address = f"[%in+{SLOT * index}]"
    if kind == "pred":
        return [f".reg .pred %a{index}", f"ld.global.b32 %flag, {address}", f"setp.ne.u32 %a{index}, %flag, 0"]
    bits = max(width(kind), 16)
    return [f".reg .b{bits} %a{index}", f"ld.global.b{bits} %a{index}, {address}"]


def declare(index: int, kind: str) -> str:
    if kind == "pred":
        return f".reg .pred %d{index}"
    return f".reg .b{max(width(kind), 16)} %d{index}"


def store(index: int, kind: str) -> list[str]:
    address = f"[%out+{SLOT * index}]"
    if kind == "pred":
        return [f"selp.u32 %flag, 1, 0, %d{index}", f"st.global.b32 {address}, %flag"]
    return [f"st.global.b{max(width(kind), 16)} {address}, %d{index}"]


def wrap(name: str, body: Sequence[str], results: Sequence[str], operands: Sequence[str], table: Table) -> Form:
    """A form whose body computes %d0, %d1, ... from %a0, %a1, ..., with the thread's number in %t."""
    assert len(table) % WARP == 0, name
    lines = [
        ".reg .b32 %t, %flag",
        "mov.u32 %t, %tid.x",
        f"mad.wide.u32 %in, %t, {SLOT * len(table[0])}, %in",
        f"mad.wide.u32 %out, %t, {SLOT * len(results)}, %out",
    ]
    for index, kind in enumerate(operands):
        lines += load(index, kind)
    lines += [declare(index, kind) for index, kind in enumerate(results)]
    lines += body
    for index, kind in enumerate(results):
        lines += store(index, kind)
    data = b"".join(value.to_bytes(SLOT, "little") for row in table for value in row)
    kinds = [kind if kind in FLOAT_KINDS else "bits" for kind in results]
    return Form(name, entry(lines), data, len(table), kinds)


def plain(opcode: str, result: str, operands: Sequence[str], table: Table) -> Form:
    """The form `opcode d, a, b, ...`."""
    sources = ", ".join(f"%a{index}" for index in range(len(operands)))
    return wrap(opcode, [f"{opcode} %d0, {sources}"], [result], operands, table)


def written(text: str, results: Sequence[str], operands: Sequence[str], table: Table) -> Form:
    """The form of one instruction that is written out in full, and named by that text."""
    return wrap(text.replace("%", ""), [text], results, operands, table)
