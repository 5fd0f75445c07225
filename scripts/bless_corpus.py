#!/usr/bin/env python3
"""Measures `warpcheck bless` on a lit suite.

Works on a copy of the suite. Takes the checks out of tests chosen at random, blesses them, runs them, and blesses them
again. Then changes one opcode, constant or operand order at a time in what the compiler printed, and counts the
changes that the new checks catch. Exits 1 unless every blessed test passes and is stable, and 95% are caught.
"""

import argparse
import collections
import itertools
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

TARGET = 0.95
SUFFIXES = {".ll", ".mir", ".c", ".cpp", ".cu", ".hip", ".cl", ".clcpp", ".mlir"}
DIRECTIVE = r"(?:-(?:NEXT|SAME|EMPTY|NOT|DAG|LABEL|COUNT-\d+))?(?:\{LITERAL\})?:"

# Stands in for FileCheck, and saves the arguments and the input of each call.
RECORDER = """#!/bin/sh
call=$(mktemp -d "$(dirname "$0")/calls/XXXXXX")
printf '%s\\0' "$@" > "$call/arguments"
cat > "$call/input"
"""

MLIR_SIGN = re.compile(r'\s*"?(?:\w+\.)?(?:module|func)\b.*\{$')
OPCODE = re.compile(
    r"^(\s*(?:(?:[a-z-]+ )*[%$!#].*? = |@!?%p\d+\s+)?(?:(?:tail|musttail|notail) )?\"?)([A-Za-z][\w.]*)"
)
CONSTANT = re.compile(r"(?<![\w.%$#!@\"])(?<![vsa]\[)(?<!\d:)\d+(?![\w.\"])(?!:\d+\])")
OPERAND = re.compile(
    r"%(?!struct|class|union|opencl)[-\w.$]+(?:#\d+)?|\^bb\d+|@[\w.$]+|\b[vsa]\[\d+:\d+\]|\b[vsa]\d+\b|\$\w+"
)


def without_checks(text: str) -> str:
    runs = " ".join(re.findall(r"RUN:(.*)", text))
    lists = re.findall(r"-check-prefix(?:es)?[=\s\\]+[\"']?([\w,-]+)", runs)
    prefixes = {"CHECK", *(prefix for listed in lists for prefix in listed.split(","))}
    check = re.compile(rf"(?://+|;+|#+)?[ \t]*(?<![\w-])(?:{'|'.join(sorted(prefixes))}){DIRECTIVE}.*")
    lines = []
    for line in text.split("\n"):
        kept = line if "RUN:" in line else check.sub("", line)
        if kept == line or kept.strip():
            lines.append(kept)
    return "\n".join(lines)


def code_of(line: str) -> str:
    return re.split(r"\s;|//", line, maxsplit=1)[0]


def instructions(lines: list[str]) -> Iterator[int]:
    """The numbers of the lines that are instructions, in LLVM IR, Machine IR or assembly.

    In MLIR they are all the operations and aliases, in a function or not, but for a bare `module {` and locations.
    """
    if any(MLIR_SIGN.match(line) for line in lines):
        for number, line in enumerate(lines):
            if OPCODE.match(code_of(line)) and line.strip() != "module {" and not line.startswith("#loc"):
                yield number
        return
    in_body = False
    for number, line in enumerate(lines):
        in_body = line.startswith(("define ", "body:")) or in_body and line not in ("}", "...")
        is_code = line.startswith((" ", "\t") if in_body else "\t") and not line.lstrip().startswith((";", "//"))
        found = OPCODE.match(code_of(line))
        if is_code and found and not line[found.end() :].startswith(":"):
            yield number


def other_opcode(code: str, chance: random.Random) -> str | None:
    found = OPCODE.match(code)
    if not found:
        return None
    opcode = found[2]
    others = [opcode + "x", opcode[:-1], "sub" if opcode == "add" else "add", "f" + opcode]
    return found[1] + chance.choice(others) + code[found.end() :]


def other_constant(code: str, chance: random.Random) -> str | None:
    constants = list(CONSTANT.finditer(code))
    if not constants:
        return None
    found = chance.choice(constants)
    return (
        code[: found.start()]
        + chance.choice([str(int(found[0]) + 1), "1" + found[0], found[0] + "6"])
        + code[found.end() :]
    )


def other_order(code: str, chance: random.Random) -> str | None:
    opcode = OPCODE.match(code)
    operands = list(OPERAND.finditer(code, opcode.end())) if opcode else []
    pairs = [(left, right) for left, right in itertools.pairwise(operands) if left[0] != right[0]]
    if not pairs:
        return None
    left, right = chance.choice(pairs)
    return code[: left.start()] + right[0] + code[left.end() : right.start()] + left[0] + code[right.end() :]


MUTATIONS: dict[str, Callable[[str, random.Random], str | None]] = {
    "opcode": other_opcode,
    "constant": other_constant,
    "operand order": other_order,
}


class Trial:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.chance = random.Random(options.seed)
        self.tried: collections.Counter[str] = collections.Counter()
        self.caught: collections.Counter[str] = collections.Counter()
        self.recorder = folder / "record"
        self.recorder.write_text(RECORDER)
        self.recorder.chmod(0o755)

    def warpcheck(self, command: str, test: Path) -> subprocess.CompletedProcess[str]:
        llvm = ["--llvm", self.options.llvm] if self.options.llvm else []
        words = [self.options.warpcheck, command, str(test), "--allow-dead-checks", *llvm]
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, errors="replace", check=False)

    def calls(self, test: Path) -> list[tuple[list[str], list[str]]]:
        """The arguments and the input lines of each call of FileCheck."""
        calls, config = self.folder / "calls", self.folder / "warpcheck.toml"
        calls.mkdir()
        config.write_text(f"substitutions = {json.dumps([['FileCheck', str(self.recorder)]])}\n")
        self.warpcheck("run", test)
        config.unlink()
        found = [
            ((call / "arguments").read_text().split("\0")[:-1], (call / "input").read_text("latin-1").split("\n"))
            for call in calls.iterdir()
        ]
        shutil.rmtree(calls)
        return sorted(found)

    def accepts(self, arguments: list[str], lines: list[str]) -> bool:
        judge = [self.options.filecheck] if self.options.filecheck else [self.options.warpcheck, "check"]
        text = "\n".join(lines).encode("latin-1")
        return subprocess.run([*judge, *arguments], input=text, capture_output=True, check=False).returncode == 0

    def mutate(self, test: Path) -> bool:
        """False if the judge refuses an output that was not changed."""
        calls = self.calls(test)
        if not all(self.accepts(*call) for call in calls if any(call[1])):
            return False
        places = [(arguments, lines, number) for arguments, lines in calls for number in instructions(lines)]
        for kind, mutation in MUTATIONS.items():
            self.chance.shuffle(places)
            mutants = ((place, mutation(code_of(place[1][place[2]]), self.chance)) for place in places)
            for _, ((arguments, lines, number), code) in zip(
                range(self.options.mutations), (it for it in mutants if it[1])
            ):
                line = f"{code}{lines[number][len(code_of(lines[number])) :]}"
                is_missed = self.accepts(arguments, [*lines[:number], line, *lines[number + 1 :]])
                self.tried[kind] += 1
                self.caught[kind] += not is_missed
                if is_missed and self.options.verbose:
                    print(f"  missed in {test.name}: {lines[number].strip()} -> {line.strip()}")
        return True

    def fate(self, test: Path) -> tuple[str, str]:
        test.write_text(without_checks(test.read_text("latin-1")), "latin-1")
        first = self.warpcheck("bless", test)
        if first.returncode != 0:
            return "not blessed", first.stdout if self.options.verbose else first.stdout.split("\n")[0]
        blessed = test.read_bytes()
        if self.warpcheck("run", test).returncode != 0:
            return "fails", ""
        if self.warpcheck("bless", test).returncode != 0 or test.read_bytes() != blessed:
            return "unstable", ""
        return ("good", "") if self.mutate(test) else ("fails", "under the judge")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", type=Path, nargs="+", help="folders of lit tests")
    parser.add_argument(
        "--warpcheck", default="warpcheck", type=lambda name: str(Path(shutil.which(name) or name).resolve())
    )
    parser.add_argument("--llvm", help="the toolchain, as `warpcheck run` takes it")
    parser.add_argument("--filecheck", help="a FileCheck to judge the mutations, in place of `warpcheck check`")
    parser.add_argument("--suffix", action="append", help="take only the tests that end so, such as .mlir")
    parser.add_argument("--count", type=int, default=50, help="how many tests to bless")
    parser.add_argument("--mutations", type=int, default=10, help="for each test and kind")
    parser.add_argument("--skip", type=int, default=0, help="how many tests of the draw to pass over, for a second set")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="show each refusal in full, and each miss")
    options = parser.parse_args()
    fates: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(options, Path(scratch).resolve())
        for index, suite in enumerate(options.suites):
            shutil.copytree(suite, trial.folder / str(index), copy_function=shutil.copyfile)
        for folder in [path for path in trial.folder.rglob("*") if path.is_dir()]:
            folder.chmod(0o755)
        suffixes = options.suffix or SUFFIXES
        tests = sorted(
            path for path in trial.folder.rglob("*") if path.suffix in suffixes and "Inputs" not in path.parts
        )
        tests = [test for test in tests if re.search(rb"RUN:.*FileCheck", test.read_bytes())]
        trial.chance.shuffle(tests)
        for test in tests[options.skip :]:
            if fates.total() - fates["not blessed"] == options.count:
                break
            fate, detail = trial.fate(test)
            fates[fate] += 1
            if fate != "good":
                print(f"{fate}: {test.relative_to(trial.folder)} {detail}")
    print(", ".join(f"{fates[fate]} {fate}" for fate in ("good", "fails", "unstable", "not blessed")))
    for kind in MUTATIONS:
        print(f"{kind}: caught {trial.caught[kind]} of {trial.tried[kind]}")
    share = trial.caught.total() / max(trial.tried.total(), 1)
    print(f"caught {share:.1%} of {trial.tried.total()} mutations")
    return 0 if share >= TARGET and fates["good"] == options.count else 1


if __name__ == "__main__":
    sys.exit(main())
