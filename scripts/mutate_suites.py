#!/usr/bin/env python3
"""Shows that each MATRIX test can fail: damages the output lines that its checks match, and checks them again.

Exits 1 if a file catches no mutant or could not be run, and 2 if the tests do not pass to begin with.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
SUITES = ROOT / "suites"

# How each text output shows what it is. A SPIR-V binary fits none, and is left alone.
SIGNATURES = {
    "IR": "; ModuleID",
    "SPV": "; SPIR-V",
    "PTX": "\n.address_size",
    "ISA": ".amdgcn_target",
    "SASS": "\t.elftype",
}
AXIS_LINE = re.compile(r"^\s*(?://|;)\s*AXIS:(.*)", re.MULTILINE)
PREFIX = re.compile(r"\b(CHECK[\w-]*?)(?:-(?:NEXT|SAME|EMPTY|NOT|DAG|LABEL|NEVER|COUNT-\d+))?(?:\{LITERAL\})?:")
ANY_NAMES = re.compile(r"^\s*(?://|;)\s*NAMES:\s*any", re.MULTILINE)
DUMPED_LINE = re.compile(r"\s*(\d+) \|")
MATCH_MARK = re.compile(r"\s+\| .*\^ CHECK\S* at line \d+ matched")

# After a result or a predicate, the first word. A line that is a label has none.
OPCODE = re.compile(r"\s*(?:/\*\w+\*/\s+)?(?:\S+ = |@!?%?\w+ |- )?(?:tail )?\.?([A-Za-z_]\w*+)(?!:\s*(?:;|$))")
CONSTANT = re.compile(r"(?:(?<![\w%.$])(?:0x)?|(?<=%uint_)|(?<=%ulong_))(\d+)\b")
OPERAND = re.compile(r"%[\w.]+|\b[vsaR](?:\d+\b|\[\d+:\d+\])")


def change_opcode(line: str) -> Iterator[str]:
    if found := OPCODE.match(line):
        yield f"{line[: found.start(1)]}mutant{line[found.end(1) :]}"


def change_constant(line: str) -> Iterator[str]:
    for found in CONSTANT.finditer(line):
        yield f"{line[: found.start(1)]}{int(found[1]) + 1}{line[found.end(1) :]}"


def swap_operands(line: str) -> Iterator[str]:
    for left, right in pairwise(OPERAND.finditer(line, line.find(" = ") + 1)):
        if left[0] != right[0]:
            yield line[: left.start()] + right[0] + line[left.end() : right.start()] + left[0] + line[right.end() :]


def drop_line(_line: str) -> Iterator[str]:
    yield ""


MUTATIONS: dict[str, Callable[[str], Iterator[str]]] = {
    "opcode": change_opcode,
    "constant": change_constant,
    "order": swap_operands,
    "dropped": drop_line,
}


@dataclass(frozen=True)
class Cell:
    name: str
    outputs: list[str]


@dataclass(frozen=True)
class Mutant:
    kind: str
    before: str
    after: str
    is_caught: bool


def give_up(reason: str) -> NoReturn:
    print(f"error: {reason}", file=sys.stderr)
    sys.exit(2)


def run(command: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def axes_by_value() -> dict[str, str]:
    """The axis of each value that a prefix may name."""
    axes = {}
    for path in [*(ROOT / "config").glob("*.toml"), *(ROOT / "matrix").glob("*.toml")]:
        axes[path.stem.upper()] = "backend"
        for axis in tomllib.loads(path.read_text()).get("axis", []):
            axes |= {value.upper(): axis["name"] for value in axis.get("values", [])}
    return axes


AXES = axes_by_value()


def own_axes(source: str) -> dict[str, list[str]]:
    words = " ".join(AXIS_LINE.findall(source)).split()
    return {name: values.split(",") for name, _, values in (word.partition("=") for word in words)}


def applies(prefix: str, output: str, cell: str, axes: dict[str, str]) -> bool:
    """Whether the runner turns `prefix` on for this output of the cell, whose path starts with its backend."""
    words = prefix.split("-")[1:]
    if (words.pop(0) if words and words[0] in SIGNATURES else "IR") != output:
        return False
    path, _, values = cell.upper().partition("::")
    held = values.split("-")
    llvm = None
    if held[0] != "NVCC":
        held.append(path.split("/")[0])
        llvm = int(held[0].removeprefix("LLVM"))
    is_met: dict[str, bool] = defaultdict(bool)
    for word in words:
        if limit := re.fullmatch(r"(FROM|BEFORE)_LLVM(\d+)", word):
            is_met[word] = llvm is not None and (llvm >= int(limit[2])) == (limit[1] == "FROM")
        else:
            is_met[axes.get(word, "llvm")] |= word in held
    return all(is_met.values())


def mutants_of(check: list[str], text: str) -> Iterator[Mutant]:
    """Every mutant of the lines of `text` that the command `check` matches."""
    clean = run([*check, "-v", "--dump-input=always"], text)
    if "no directive has the prefix" in clean.stderr:
        # The output has only `-NEVER` lines, which match nothing.
        return
    if clean.returncode != 0:
        give_up(f"{' '.join(check)} fails before any mutation:\n{clean.stderr}")
    matched, number = set(), 0
    for row in clean.stderr.splitlines():
        if dumped := DUMPED_LINE.match(row):
            number = int(dumped[1])
        elif MATCH_MARK.match(row):
            matched.add(number - 1)
    lines = text.split("\n")
    for index in sorted(matched):
        # Comments are left out, so that no mutant differs in a comment alone.
        line = re.sub(r"(?<=\S)\s+(//|; ).*", "", lines[index])
        for kind, mutate in MUTATIONS.items():
            for changed in mutate(line):
                mutant = "\n".join([*lines[:index], *filter(None, [changed]), *lines[index + 1 :]])
                status = run([*check, "--dump-input=never"], mutant)
                if status.returncode not in (0, 1):
                    give_up(f"{' '.join(check)} broke on a mutant:\n{status.stderr}")
                yield Mutant(kind, " ".join(line.split()), " ".join(changed.split()), status.returncode == 1)


def mutate_file(warpcheck: str, name: str, cells: list[Cell]) -> list[Mutant]:
    source = (SUITES / name).read_text()
    prefixes = sorted(set(PREFIX.findall(source)))
    options = ["--allow-unused-prefixes", *(["--any-names"] if ANY_NAMES.search(source) else [])]
    # Cells often give the same output, as the two pass managers do.
    distinct = set()
    own = own_axes(source)
    axes = AXES | {value.upper(): axis for axis, values in own.items() for value in values}
    for cell in cells:
        held = cell.name.partition("::")[2].split("-")
        defines = tuple(f"-D{axis}={value}" for axis, values in own.items() for value in values if value in held)
        for text in cell.outputs:
            output = next((output for output, mark in SIGNATURES.items() if mark in text), "")
            if enabled := ",".join(prefix for prefix in prefixes if applies(prefix, output, cell.name, axes)):
                distinct.add((enabled, defines, text))
    mutants: list[Mutant] = []
    for enabled, defines, text in sorted(distinct):
        check = [warpcheck, "check", str(SUITES / name), *options, *defines, "--check-prefixes", enabled]
        mutants += mutants_of(check, text)
    return mutants


def kept_outputs(folder: Path) -> list[str]:
    """What each command of a cell printed, binary files apart."""
    streams = sorted(folder.glob("[0-9][0-9]*-*"))
    contents = (path.read_bytes() for path in streams if not {".stdin", ".stderr"} & set(path.suffixes))
    return [content.decode(errors="replace") for content in contents if b"\0" not in content]


def run_tests(warpcheck: str, arguments: list[str]) -> tuple[dict[str, list[Cell]], set[str]]:
    """The passing cells of each file, and the files that have an expected failure."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        kept = Path(folder) / "kept"
        command = [warpcheck, "run", "--device=none", "--filter-out=::.*::", f"--keep={kept}", "-o", str(results)]
        finished = run([*command, *arguments])
        if finished.returncode != 0:
            give_up(f"the tests must pass first:\n{finished.stdout[-2000:]}{finished.stderr}")
        tests = json.loads(results.read_text())["tests"]
        passing: dict[str, list[Cell]] = {test["name"].split("::")[0]: [] for test in tests}
        for test in tests:
            if test["code"] == "PASS":
                name, cell = test["name"].split("::")
                passing[name].append(Cell(test["name"], kept_outputs(kept / name / cell)))
    return passing, {test["name"].split("::")[0] for test in tests if test["code"] == "XFAIL"}


def tally(mutants: list[Mutant]) -> str:
    made = Counter(mutant.kind for mutant in mutants)
    caught = Counter(mutant.kind for mutant in mutants if mutant.is_caught)
    kinds = ", ".join(f"{kind} {caught[kind]}/{made[kind]}" for kind in MUTATIONS)
    return f"caught {caught.total()} of {made.total()} ({kinds})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", default=[str(SUITES)], help="files and folders under suites/")
    parser.add_argument("--warpcheck", default=str(ROOT / "target/debug/warpcheck"), help="the binary to use")
    parser.add_argument("--llvm", action="append", default=[], metavar="VERSION", help="a toolchain; repeatable")
    parser.add_argument("--survivors", action="store_true", help="print each mutant that was not caught")
    options = parser.parse_args()

    passing, failing = run_tests(options.warpcheck, [*options.paths, *(f"--llvm={llvm}" for llvm in options.llvm)])
    names = sorted(passing)
    everything, unproven = [], []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name, mutants in zip(names, pool.map(lambda it: mutate_file(options.warpcheck, it, passing[it]), names)):
            everything += mutants
            if not passing[name] and name in failing:
                print(f"{name}: already fails, as expected, on the compilers' own output")
                continue
            if not PREFIX.search((SUITES / name).read_text()):
                print(f"{name}: has no patterns")
                continue
            print(f"{name}: {tally(mutants) if passing[name] else 'every cell was skipped'}", flush=True)
            if not any(mutant.is_caught for mutant in mutants):
                unproven.append(name)
            for mutant in dict.fromkeys(mutants):
                if options.survivors and not mutant.is_caught:
                    print(f"    {mutant.before}  ->  {mutant.after or '(dropped)'}")
    print(f"\n{len(names)} files: {tally(everything)}")
    for name in unproven:
        print(f"error: {name} was not shown to fail", file=sys.stderr)
    return 1 if unproven else 0


if __name__ == "__main__":
    sys.exit(main())
