#!/usr/bin/env python3
"""Runs a lit suite under lit and under warpcheck in turn, compares their verdicts, and prints the cost ratios.

    scripts/compare_lit.py SUITE --llvm 19 --lit=-Dllvm={bindir} --lit=-Dout={scratch}

Each run starts cold, with an empty scratch folder and cache. Exits 1 if a verdict differs.
"""

import argparse
import ctypes
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
MEMORY_SAMPLE_SECONDS = 0.02


@dataclass
class Cost:
    wall: float
    cpu: float
    memory: float


def own_memory(pid: int, program: str) -> float:
    """The proportional set size in MiB of the runner and of its workers, which run the same program."""
    try:
        if os.readlink(f"/proc/{pid}/exe") != program:
            return 0.0
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
        size = int(rollup.split("Pss:")[1].split()[0]) / 1024
        # A child that has yet to call exec shares the runner's memory, and has no children of its own to count.
        workers = [int(child) for child in " ".join(lists).split() if not shares_memory(pid, int(child))]
    except (OSError, IndexError):
        return 0.0
    return size + sum(own_memory(worker, program) for worker in workers)


def shares_memory(parent: int, child: int) -> bool:
    return Path(f"/proc/{parent}/statm").read_text() == Path(f"/proc/{child}/statm").read_text()


def adopt_orphans() -> None:
    """Lets `measure` wait for the processes that outlive their parents."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def measure(command: list[str], scratch: str, watch_memory: bool) -> Cost:
    """Runs the command, and counts the CPU time of every process that it starts, orphans included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = 0.0
    start = time.perf_counter()
    environment = {**os.environ, "XDG_CACHE_HOME": scratch}
    runner = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment)

    def watch() -> None:
        nonlocal peak
        program = os.path.realpath(shutil.which(command[0]) or command[0])
        while runner.returncode is None:
            peak = max(peak, own_memory(runner.pid, program))
            time.sleep(MEMORY_SAMPLE_SECONDS)

    if watch_memory:
        threading.Thread(target=watch, daemon=True).start()
    runner.wait()
    wall = time.perf_counter() - start
    try:
        while True:
            os.wait()
    except ChildProcessError:
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak)


def run(template: list[str], bindir: str, watch_memory: bool) -> tuple[Cost, dict[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        results = Path(scratch, "results.json")
        command = [word.replace("{scratch}", scratch).replace("{bindir}", bindir) for word in template]
        cost = measure([*command, "-o", str(results)], scratch, watch_memory)
        if not results.exists() or not results.stat().st_size:
            sys.exit(f"this command wrote no results: {' '.join(command)}")
        tests = json.loads(results.read_text())["tests"]
    return cost, {test["name"].split(" :: ")[-1]: test["code"] for test in tests}


def disagreements(lit: dict[str, str], ours: dict[str, str]) -> list[str]:
    """The runners name a test from different roots, so the longer name ends with the shorter."""

    def tails(name: str) -> list[str]:
        parts = name.split("/")
        return ["/".join(parts[start:]) for start in range(len(parts))]

    theirs = dict(lit)
    by_tail = {tail: name for name in lit for tail in tails(name)}
    lines = []
    for name, code in ours.items():
        twin = next((tail for tail in tails(name) if tail in lit), by_tail.get(name, name))
        expected = theirs.pop(twin, "no such test")
        if expected != code:
            lines.append(f"{name}: lit {expected}, warpcheck {code}")
    return lines + [f"{name}: lit {code}, warpcheck no such test" for name, code in theirs.items()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--llvm", required=True, help="a major version, or a folder of LLVM's programs")
    parser.add_argument("--warpcheck", default="target/release/warpcheck")
    parser.add_argument("--lit", action="append", default=[], help="an argument for lit; may hold {bindir}, {scratch}")
    parser.add_argument("--ours", action="append", default=[], help="an argument for warpcheck, such as --no-fork")
    parser.add_argument("-j", default="2", help="workers for both")
    parser.add_argument("--timeout", help="seconds for each test, for both; lit needs psutil for it")
    parser.add_argument("--runs", type=int, default=1, help="timed runs of each, of which the median counts")
    parser.add_argument("--memory", action="store_true", help="measure the runners' own memory, in one more run")
    args = parser.parse_args()

    bindir = args.llvm
    if bindir.isdigit():
        bindir = subprocess.check_output([f"llvm-config-{bindir}", "--bindir"], text=True).strip()
    adopt_orphans()
    shared = ["-q", "-j", args.j, *(["--timeout", args.timeout] if args.timeout else []), *args.suites]
    commands = {
        "lit": [sys.executable, "-c", "from lit.main import main; main()", *args.lit, *shared],
        "warpcheck": [args.warpcheck, "run", "--llvm", bindir, "--allow-dead-checks", *args.ours, *shared],
    }
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    verdicts: dict[str, dict[str, str]] = {}
    differences: list[str] = []
    for _ in range(args.runs):
        for name, command in commands.items():
            cost, verdicts[name] = run(command, bindir, watch_memory=False)
            costs[name].append(cost)
        differences += disagreements(verdicts["lit"], verdicts["warpcheck"])

    rows = {
        "wall time (s)": [statistics.median(cost.wall for cost in costs[name]) for name in commands],
        "CPU time (s)": [statistics.median(cost.cpu for cost in costs[name]) for name in commands],
    }
    if args.memory:
        rows["own memory (MiB)"] = [run(command, bindir, watch_memory=True)[0].memory for command in commands.values()]
    print(f"{'':18}{'lit':>10}{'warpcheck':>11}{'ratio':>8}")
    for label, (theirs, ours) in rows.items():
        print(f"{label:18}{theirs:10.3f}{ours:11.3f}{theirs / ours if ours else float('nan'):8.2f}")
    codes = list(verdicts["lit"].values())
    tally = ", ".join(f"{codes.count(code)} {code}" for code in sorted(set(codes)))
    print("\n".join(sorted(set(differences))) or f"the same verdict on all {len(codes)} tests: {tally}")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
