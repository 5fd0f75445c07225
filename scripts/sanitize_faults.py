#!/usr/bin/env python3
"""Runs the emulator's faulty kernels and their mended twins on an NVIDIA GPU, plainly and under compute-sanitizer.

Needs nvcc and compute-sanitizer. Prints the verdicts as a Markdown table. A faulty twin that could hang is not run.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FAULTS = ROOT / "tests/emulator/faults"

PLAIN = "plain"
TOOLS = ["memcheck", "racecheck", "initcheck", "synccheck"]
COULD_HANG = ("deadlock-", "divergent-barrier-")

# The first line of each tool's own reports. Its error count would also take in a kernel that merely crashed.
REPORTS = {
    "memcheck": r"Invalid __\w+__ (read|write|atomic)|Invalid (read|write)|Misaligned|Out-of-range|Malloc/Free",
    "racecheck": r"Race reported|hazard detected",
    "initcheck": r"Uninitialized __\w+__ memory",
    "synccheck": r"Barrier error",
}

CAVEAT = """\
The buffers are warpcheck's: each lies between guards in one allocation, and is filled from the host. So memcheck
cannot see an access that stays within a guard, nor initcheck a read of a buffer that no kernel wrote."""


@dataclass
class Outcome:
    passed: bool
    flagged: bool
    log: str


def execute(command: list[str | Path], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def compile_bundle(warpcheck: Path, bundle: Path) -> None:
    options = ["--filter", "::nvcc-", "--filter-out", "::emulate$", "--device", "none"]
    done = execute([warpcheck, "run", FAULTS, *options, "--bundle", bundle], bundle.parent)
    if done.returncode != 0:
        sys.exit(f"the kernels did not compile:\n{done.stdout}")


def sanitizer_commands() -> dict[str, list[str]]:
    """What goes before warpcheck's command line, for each way to run."""
    commands: dict[str, list[str]] = {PLAIN: []}
    for tool in TOOLS:
        commands[tool] = ["compute-sanitizer", "--tool", tool, "--target-processes", "all", "--print-limit", "4"]
    return commands


def replay(replayer: list[str | Path], tool: str, pattern: str) -> Outcome:
    """Runs the device steps whose names match. Stops the script unless each of them reached a verdict."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        done = execute([*replayer, "--filter", pattern, "-o", report], Path(scratch))
        tests = json.loads(report.read_text())["tests"] if report.exists() else []
    codes = {test["code"] for test in tests}
    if not codes or not codes <= {"PASS", "FAIL"} or "Device not supported" in done.stdout:
        sys.exit(f"{tool} gave no verdict on {pattern}:\n{done.stdout}")
    flagged = tool != PLAIN and re.search(f"(?m)^=========.*({REPORTS[tool]})", done.stdout) is not None
    return Outcome(codes == {"PASS"}, flagged, f"## {tool} {pattern}\n{done.stdout}\n")


def step(name: str, twin: str) -> str:
    return f"(^|/){re.escape(name)}::nvcc-sm_80-{twin}::device$"


def is_clean(outcome: Outcome) -> bool:
    return outcome.passed and not outcome.flagged


def row(name: str, faulty: dict[str, Outcome], mended: dict[str, Outcome]) -> str:
    verdict = "not run"
    flagging = "not run"
    if faulty:
        verdict = "passes" if faulty[PLAIN].passed else "fails"
        flagging = ", ".join(tool for tool in TOOLS if faulty[tool].flagged) or "none"
    objecting = [tool for tool, outcome in mended.items() if not is_clean(outcome)]
    twin = f"not clean: {', '.join(objecting)}" if objecting else "clean, passes"
    return f"| `{name}` | {verdict} | {flagging} | {twin} |"


def measure(warpcheck: Path, bundle: Path, jobs: int, log: Path | None) -> list[str]:
    names = sorted(path.name for path in FAULTS.glob("*.cu"))
    commands = sanitizer_commands()
    options = ["--device", "cuda", "--device-jobs", str(jobs), "-j", "1", "--timeout", "60"]

    def run(tool: str, pattern: str) -> Outcome:
        outcome = replay([*commands[tool], warpcheck, "replay", bundle, *options], tool, pattern)
        if log:
            with log.open("a") as file:
                file.write(outcome.log)
        return outcome

    def table_row(name: str) -> str:
        faulty = {}
        mended = {}
        for tool in commands:
            if not name.startswith(COULD_HANG):
                faulty[tool] = run(tool, step(name, "faulty"))
            mended[tool] = together[tool] if is_clean(together[tool]) else run(tool, step(name, "mended"))
        return row(name, faulty, mended)

    with ThreadPoolExecutor(jobs) as pool:
        # Starting a process is most of the cost, so the mended twins run apart only where a tool objects to one.
        futures = {tool: pool.submit(run, tool, "::nvcc-sm_80-mended::device$") for tool in commands}
        together = {tool: future.result() for tool, future in futures.items()}
        return list(pool.map(table_row, names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--warpcheck", type=Path, default=ROOT / "target/release/warpcheck")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="how many processes use the GPU at once")
    parser.add_argument("--log", type=Path, help="a file to which the output of every run is added")
    arguments = parser.parse_args()
    warpcheck = arguments.warpcheck.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch, "faults.bundle")
        compile_bundle(warpcheck, bundle)
        rows = measure(warpcheck, bundle, arguments.jobs, arguments.log)
    card = execute(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]).stdout.splitlines()[0]
    version = execute(["compute-sanitizer", "--version"]).stdout.splitlines()[-1]
    print(f"GPU and driver: {card}. compute-sanitizer: {version}.\n")
    print("| file | faulty twin on the GPU | tools that flag the faulty twin | mended twin |")
    print("| --- | --- | --- | --- |")
    print("\n".join(rows))
    print(f"\n{CAVEAT}")


if __name__ == "__main__":
    main()
