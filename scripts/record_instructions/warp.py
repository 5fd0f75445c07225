"""Shuffles, votes and reductions across a warp or a block."""

from collections.abc import Iterator
from random import Random

from .form import WARP, Form, Table, spellings, wrap, written
from .operands import edges, random_value

ALL = 0xFFFFFFFF


def shuffle_operands() -> Table:
    """A value, a lane or distance, and the packed segment mask and clamp: first as CUDA packs them, then any."""
    rng = Random("shfl")
    rows = []
    for segment in (32, 16, 8, 2):
        for clamp in (0, 31):
            control = (WARP - segment) << 8 | clamp
            rows += [[rng.randrange(segment), control] for _ in range(WARP)]
    rows += [[rng.getrandbits(32), rng.getrandbits(5) << 8 | rng.getrandbits(5)] for _ in range(2 * WARP)]
    return [[index * 0x01010101 % 2**32, *row] for index, row in enumerate(rows)]


def group_operands(kind: str) -> Table:
    """A value and a member mask. Each warp is split into one or two groups, whose values agree or differ."""
    rng = Random(kind)
    rows = []
    for split in (ALL, 0xFFFF, 0x9C3A5601):
        pools = [[0], [edges(kind)[-1]], edges(kind), [random_value(kind, rng) for _ in range(12)]]
        if kind == "b64":
            pools.append([1, 1 + 2**32])
        for pool in pools:
            for lane in range(WARP):
                mask = split if split >> lane & 1 else ALL ^ split
                rows.append([rng.choice(pool), mask])
    # The groups disagree with each other, but not within themselves.
    rows += [[0, 0xFFFF]] * 16 + [[1, 0xFFFF0000]] * 16
    return rows


def within_warp() -> Iterator[Form]:
    for opcode in spellings("shfl.sync", "up down bfly idx", "b32"):
        operands = ["b32"] * 3
        yield written(f"{opcode} %d0, %a0, %a1, %a2, -1", ["b32"], operands, shuffle_operands())
        yield written(f"{opcode} %d0|%d1, %a0, %a1, %a2, -1", ["b32", "pred"], operands, shuffle_operands())
    for mask in ("-1", "%a1"):
        for opcode in spellings("vote.sync", "all.pred any.pred uni.pred ballot.b32"):
            result = opcode.split(".")[-1]
            for source in ("%a0", "!%a0"):
                yield written(f"{opcode} %d0, {source}, {mask}", [result], ["pred", "b32"], group_operands("pred"))
        for kind in ("b32", "b64"):
            table = group_operands(kind)
            for opcode in spellings("match", "any all", "sync", kind):
                yield written(f"{opcode} %d0, %a0, {mask}", ["b32"], [kind, "b32"], table)
            yield written(f"match.all.sync.{kind} %d0|%d1, %a0, {mask}", ["b32", "pred"], [kind, "b32"], table)
        reductions = [*spellings("add min max", "u32 s32"), *spellings("and or xor", "b32")]
        for reduction in reductions:
            text = f"redux.sync.{reduction} %d0, %a0, {mask}"
            yield written(text, ["b32"], ["b32", "b32"], group_operands("b32"))


def within_block() -> Iterator[Form]:
    """Each kernel reduces four predicates: never true, always true, true in one thread, and random."""
    rng = Random("bar.red")
    table = [[0, 1, int(thread == 70), rng.getrandbits(1)] for thread in range(96)]
    for head in ("bar.red", "bar.cta.red", "barrier.red", "barrier.cta.red"):
        for operation, result in [("popc", "u32"), ("and", "pred"), ("or", "pred")]:
            for opcode in spellings(head, operation, "- aligned" if "barrier" in head else "-", result):
                for arguments in ("0, ", "0, !", "1, 96, "):
                    body = [f"{opcode} %d{index}, {arguments}%a{index}" for index in range(4)]
                    yield wrap(f"{opcode} d, {arguments}c", body, [result] * 4, ["pred"] * 4, table)


def forms() -> Iterator[Form]:
    yield from within_warp()
    yield from within_block()
