"""Loads, stores and atomics. Each thread works on its own cell of memory."""

from collections.abc import Iterator

from .form import Form, Table, registers, spellings, width, wrap
from .operands import arithmetic, general

SCALARS = ["b8", "u8", "s8", "b16", "u16", "s16", "b32", "u32", "s32", "b64", "u64", "s64", "f32", "f64"]
ATOMICS = [
    ("and or xor exch", "b32 b64"),
    ("cas", "b16 b32 b64"),
    ("add", "u32 s32 u64 f32 f64"),
    ("inc dec", "u32"),
    ("min max", "u32 s32 u64 s64"),
    ("add.noftz", "f16 f16x2 bf16 bf16x2"),
]


def in_cell(space: str, threads: int, size: int, body: list[str]) -> list[str]:
    """Runs the body with %cell pointing at `size` bytes. A global cell borrows the output, and is cleared after."""
    if space == "shared":
        setup = [
            f".shared .align 16 .b8 cells[{threads * size}]",
            "mov.u64 %cell, cells",
            f"mad.wide.u32 %cell, %t, {size}, %cell",
        ]
        return [".reg .b64 %cell", *setup, *body]
    if space == "local":
        return [".reg .b64 %cell", f".local .align 16 .b8 cells[{size}]", "mov.u64 %cell, cells", *body]
    setup = ["mov.u64 %cell, %out" if space == "global" else "cvta.global.u64 %cell, %out"]
    clear = [f"st.global.b64 [%out+{offset}], 0" for offset in range(0, size, 8)]
    return [".reg .b64 %cell", *setup, *body, *clear]


def suffix(space: str) -> str:
    return "" if space == "generic" else f".{space}"


def transfers() -> Iterator[Form]:
    """Loads that extend into wider registers, and stores that cut them."""
    table = general("b64", "b64")[48:112]
    for kind in SCALARS:
        sizes = [width(kind)] if kind.startswith("f") else [bits for bits in (16, 32, 64) if bits >= width(kind)]
        for bits in sizes:
            register = f"b{bits}"
            for space in ("global", "shared", "local", "generic"):
                at = suffix(space)
                preset = f"st{at}.b64 [%cell], %a0"
                body = in_cell(space, len(table), 8, [preset, f"ld{at}.{kind} %d0, [%cell]"])
                yield wrap(f"ld{at}.{kind} into {register}", body, [register], ["b64"], table)
                steps = [preset, f"st{at}.{kind} [%cell], %a1", f"ld{at}.b64 %d0, [%cell]"]
                body = in_cell(space, len(table), 8, steps)
                yield wrap(f"st{at}.{kind} from {register}", body, ["b64"], ["b64", register], table)


def vector_loads() -> Iterator[Form]:
    table = general("b64", "b64")[48:112]
    for opcode in spellings("ld.global ld.global.nc ldu.global", "v2 v4", "u8 s8 u16 s16 u32 s32 u64"):
        vector, kind = opcode.split(".")[-2:]
        count = int(vector[1:])
        if count * width(kind) <= 128:
            # ldu needs one address for the whole warp.
            rewind = ["mad.wide.s32 %in, %t, -16, %in", "add.u64 %in, %in, 512"] if opcode.startswith("ldu") else []
            body = [*rewind, f"{opcode} {registers('%d', count)}, [%in]"]
            yield wrap(opcode, body, [f"b{max(width(kind), 32)}"] * count, [], table)


def atomic_operands(operation: str, kind: str) -> Table:
    if "f" in kind:
        return arithmetic(kind, 2)
    return general(*[f"b{width(kind)}"] * (3 if operation == "cas" else 2))


def atomic(head: str, space: str, operation: str, kind: str) -> Form:
    """The results are the cell's new value and, for atom, its old one."""
    at = suffix(space)
    opcode = f"{head}{at}.{operation}.{kind}"
    table = atomic_operands(operation, kind)
    returns = head.startswith("atom")
    target = "%d1, " if returns else ""
    sources = "%a1, %a2" if operation == "cas" else "%a1"
    steps = [
        f"st{at}.b{width(kind)} [%cell], %a0",
        f"{opcode} {target}[%cell], {sources}",
        f"ld{at}.b{width(kind)} %d0, [%cell]",
    ]
    body = in_cell(space, len(table), 8, steps)
    return wrap(opcode, body, [kind] * (1 + returns), [kind] * len(table[0]), table)


def atomics() -> Iterator[Form]:
    for operations, kinds in ATOMICS:
        for spelling in spellings(operations, kinds):
            operation, kind = spelling.rsplit(".", 1)
            for space in ("global", "shared", "generic"):
                yield atomic("atom", space, operation, kind)
                if operation not in ("exch", "cas"):
                    yield atomic("red", space, operation, kind)
    for head in spellings("atom red", "relaxed acquire release acq_rel", "cta gpu sys"):
        yield atomic(head, "global", "add", "u32")


def forms() -> Iterator[Form]:
    yield from transfers()
    yield from vector_loads()
    yield from atomics()
