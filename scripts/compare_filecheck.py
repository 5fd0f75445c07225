#!/usr/bin/env python3
"""Sets `warpcheck check` beside FileCheck: exit statuses on real calls, and time.

    compare_filecheck.py record CALLS --bindir /usr/lib/llvm-19/bin -- lit -D llvm={bin} SUITE
    compare_filecheck.py replay CALLS     statuses on each call, and on mutations of its input
    compare_filecheck.py time CALLS       CPU time, as processes, over those calls
    compare_filecheck.py large            CPU time and memory for 50 MB and 100,000 patterns

`record` runs a command with a copy of the bindir, `{bin}`, first on PATH. Its FileCheck saves each call in CALLS.
Exits with 1 if the two tools disagree on any status.
"""

import argparse
import os
import random
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

# Files are copied, because a test may overwrite them after the call.
SHIM = r"""#!/bin/bash
call=$(mktemp -d {calls}/XXXXXXXX)
saved=() input=stdin previous=
for arg in "$@"; do
  case $previous,$arg in
    *-input-file,*) flag= file=$arg name=input ;;
    *,-input-file=* | *,--input-file=*) flag=--input-file= file=${{arg#*=}} name=input ;;
    *) flag= file=$arg name=checks${{#saved[@]}} ;;
  esac
  if [[ -f $file ]]; then
    cp -- "$file" "$call/$name"
    saved+=("$flag$name")
    [[ $name == input ]] && input=input
  else
    saved+=("$arg")
  fi
  previous=$arg
done
printf '%s\0' "$FILECHECK_OPTS" "${{saved[@]}}" > "$call/args"
if [[ $input == stdin ]]; then cat > "$call/stdin"; else : > "$call/stdin"; fi
exec {real} "$@" < "$call/stdin"
"""


@dataclass(frozen=True)
class Call:
    folder: Path
    args: list[str]
    options: str = ""

    @property
    def input(self) -> Path:
        return self.folder / ("input" if (self.folder / "input").exists() else "stdin")


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None after a crash or a timeout
    seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Tools:
    filecheck: list[str]
    warpcheck: list[str]
    timeout: float

    def both(self, call: Call, repeats: int = 1) -> tuple[Outcome, Outcome]:
        """FileCheck's outcome and ours, each the quickest of `repeats` runs taken in turn."""
        runs = [(self.run(self.filecheck, call), self.run(self.warpcheck, call)) for _ in range(repeats)]
        theirs, ours = (min(column, key=lambda outcome: outcome.seconds) for column in zip(*runs, strict=True))
        return theirs, ours

    def run(self, tool: list[str], call: Call) -> Outcome:
        env = {**os.environ, "FILECHECK_OPTS": call.options, "LLVM_DISABLE_SYMBOLIZATION": "1"}
        quiet = subprocess.DEVNULL
        with (call.folder / "stdin").open("rb") as stdin:
            child = subprocess.Popen(
                tool + call.args, cwd=call.folder, env=env, stdin=stdin, stdout=quiet, stderr=quiet
            )
        timer = threading.Timer(self.timeout, os.kill, (child.pid, signal.SIGKILL))
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        timer.cancel()
        child.returncode = code = os.waitstatus_to_exitcode(status)
        return Outcome(code if code >= 0 else None, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def record(calls: Path, bindir: Path, command: list[str]) -> int:
    calls.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as tools:
        for tool in bindir.resolve().iterdir():
            if tool.name != "FileCheck":
                Path(tools, tool.name).symlink_to(tool)
        shim = Path(tools, "FileCheck")
        real = bindir.resolve() / "FileCheck"
        shim.write_text(SHIM.format(calls=shlex.quote(str(calls.resolve())), real=shlex.quote(str(real))))
        shim.chmod(0o755)
        env = {**os.environ, "PATH": tools + os.pathsep + os.environ["PATH"]}
        subprocess.run([word.replace("{bin}", tools) for word in command], env=env, check=False)
    print(f"{len(recorded(calls))} calls in {calls}")
    return 0


def recorded(calls: Path) -> list[Call]:
    found = []
    for path in sorted(calls.glob("*/args")):
        options, *args = (os.fsdecode(word) for word in path.read_bytes().split(b"\0")[:-1])
        found.append(Call(path.parent, args, options))
    if not found:
        sys.exit(f"no calls are recorded in {calls}")
    return found


def alter(line: bytes, rng: random.Random) -> bytes:
    at = rng.choice([at for at, byte in enumerate(line) if chr(byte).isalnum()] or [0])
    return line[:at] + rng.choice([b"", b"7", b"x", b" "]) + line[at + 1 :]


# Each takes two neighbouring lines.
MUTATIONS: dict[str, Callable[[bytes, bytes, random.Random], list[bytes]]] = {
    "dropped": lambda first, second, rng: [second],
    "doubled": lambda first, second, rng: [first, first, second],
    "swapped": lambda first, second, rng: [second, first],
    "joined": lambda first, second, rng: [first + b" " + second],
    "altered": lambda first, second, rng: [alter(first, rng), second],
}


def mutants(call: Call, scratch: Path, seed: int) -> Iterator[tuple[str, Call]]:
    """Each mutant replaces the one before it in `scratch`."""
    lines = call.input.read_bytes().split(b"\n")
    if len(lines) < 2:
        return
    for path in call.folder.iterdir():
        if path != call.input:
            (scratch / path.name).symlink_to(path.resolve())
    rng = random.Random(f"{seed} {len(lines)} {call.args}")
    for name, mutate in MUTATIONS.items():
        at = rng.randrange(len(lines) - 1)
        changed = lines[:at] + mutate(lines[at], lines[at + 1], rng) + lines[at + 2 :]
        (scratch / call.input.name).write_bytes(b"\n".join(changed))
        yield f"line {at + 1} {name}", Call(scratch, call.args, call.options)


def replay(tools: Tools, calls: list[Call], seed: int) -> int:
    counts: Counter[str] = Counter()

    def compare(kind: str, what: str, call: Call) -> None:
        theirs, ours = tools.both(call)
        if ours.status is None or theirs.status not in (None, ours.status):
            print(f"{what}: FileCheck {theirs.status}, warpcheck {ours.status}: {shlex.join(call.args)}", flush=True)
            counts["disagreements"] += 1
        else:
            counts[f"{kind}: " + ("no verdict from FileCheck" if theirs.status is None else f"both {ours.status}")] += 1

    for call in calls:
        compare("calls", str(call.folder), call)
        with tempfile.TemporaryDirectory() as scratch:
            for name, mutant in mutants(call, Path(scratch), seed):
                compare("mutants", f"{call.folder}, {name}", mutant)
    for label, count in sorted({"disagreements": 0, **counts}.items()):
        print(f"{count:7} {label}")
    return int(counts["disagreements"] > 0)


def time_calls(tools: Tools, calls: list[Call]) -> int:
    rows = [(call, *tools.both(call, repeats=3)) for call in calls]
    their_sum, our_sum = sum(row[1].seconds for row in rows), sum(row[2].seconds for row in rows)
    print(f"{len(rows)} calls: FileCheck {their_sum:.2f} s, warpcheck {our_sum:.2f} s, {their_sum / our_sum:.1f}x")
    long = sorted((theirs.seconds / ours.seconds, call.folder) for call, theirs, ours in rows if theirs.seconds > 0.01)
    print(f"{len(long)} calls take FileCheck over 10 ms; warpcheck is slower on {sum(ratio < 1 for ratio, _ in long)}")
    for ratio, folder in long[:3]:
        print(f"  {ratio:.1f}x {folder}")
    return int(any(theirs.status not in (None, ours.status) for _, theirs, ours in rows))


def write_large(folder: Path, broken: range) -> None:
    """10,000 functions with ten patterns each. Those in `broken` store the wrong register."""
    with (folder / "stdin").open("w") as output, (folder / "checks").open("w") as checks:
        for n in range(10_000):
            filler = "".join(f"\tmad.lo.s32 \t%r{i + 9}, %r{i + 8}, %r{i + 7}, {n + i};\n" for i in range(44))
            output.write(
                f".visible .entry kernel_{n}(\n\tld.param.u64 \t%rd{n % 7}, [kernel_{n}_param_0];\n{filler}"
                f"\tld.global.u32 \t%r{n % 5}, [%rd{n % 7}+{n}];\n\tbar.sync \t0;\n{filler}"
                f"\tshl.b32 \t%r6, %r{n % 5}, 2;\n\tmembar.gl;\n{filler}"
                f"\tst.global.u32 \t[%rd{n % 7}+{n + 4}], %r{5 if n in broken else 6};\n\tret;\n}}\n"
            )
            checks.write(
                f"CHECK-LABEL: .entry kernel_{n}(\nCHECK-NEXT: ld.param.u64 [[P:%rd[0-9]+]], [kernel_{n}_param_0];\n"
                "CHECK: ld.global.u32 [[V:%r[0-9]+]], [[[P]]+[[#AT:]]];\nCHECK-NEXT: bar.sync 0;\n"
                "CHECK-NOT: {{ld|st}}.local\nCHECK-DAG: membar.gl;\nCHECK-DAG: shl.{{[bu]32}} [[S:%r[0-9]+]], [[V]], 2;\n"
                "CHECK: st.global.u32 [[[P]]+[[#AT+4]]], [[S]];\nCHECK-NEXT: ret;\nCHECK-NEXT: }\n"
            )


def large(tools: Tools) -> int:
    agreed = True
    scenes = {"passing": range(0), "last function fails": range(9_999, 10_000), "100 fail": range(0, 10_000, 100)}
    for name, broken in scenes.items():
        with tempfile.TemporaryDirectory() as folder:
            write_large(Path(folder), broken)
            call = Call(Path(folder), ["checks"])
            size = call.input.stat().st_size
            theirs, ours = tools.both(call, repeats=3)
        agreed &= theirs.status == ours.status == int(bool(broken))
        print(
            f"{name}, {size / 1e6:.0f} MB: FileCheck {theirs.seconds:.2f} s, warpcheck {ours.seconds:.2f} s,",
            f"{theirs.seconds / ours.seconds:.1f}x; memory {theirs.peak_bytes / size:.1f}x and",
            f"{ours.peak_bytes / size:.1f}x the input; statuses {theirs.status} and {ours.status}",
        )
    return int(not agreed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--filecheck", default="FileCheck-22")
    parser.add_argument("--warpcheck", type=Path, default=Path(__file__).parent.parent / "target/release/warpcheck")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run of either tool")
    actions = parser.add_subparsers(dest="action", required=True)
    recording, replaying, timing = (actions.add_parser(name) for name in ("record", "replay", "time"))
    actions.add_parser("large")
    for action in (recording, replaying, timing):
        action.add_argument("calls", type=Path)
    recording.add_argument("--bindir", type=Path, required=True)
    recording.add_argument("command", nargs="+")
    replaying.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.action == "record":
        return record(args.calls, args.bindir, args.command)
    if not args.warpcheck.exists():
        parser.error(f"{args.warpcheck} does not exist; run `cargo build --release`")
    tools = Tools([args.filecheck], [str(args.warpcheck.resolve()), "check"], args.timeout)
    if args.action == "large":
        return large(tools)
    calls = recorded(args.calls)
    return replay(tools, calls, args.seed) if args.action == "replay" else time_calls(tools, calls)


if __name__ == "__main__":
    sys.exit(main())
