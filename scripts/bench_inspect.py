#!/usr/bin/env python3
"""Times `warpcheck inspect` on small and large PTX, clean and full of findings, beside `grep -c` on the same file.

Exits 1 if 50 MB of a compiler's PTX takes a second or 200 MB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MEGABYTE = 1_000_000
SECONDS_LIMIT = 1.0
MEMORY_LIMIT = 200 * MEGABYTE
NAME = "kernel_name"
MANGLED = f"_Z{len(NAME)}{NAME}PfS_i"


@dataclass
class Cost:
    wall: float
    cpu: float
    memory: int


def compile_kernel(llc: str, steps: int) -> str:
    """Real compiler output for a kernel of about four instructions a step."""
    body = "".join(
        f"%p{i} = getelementptr float, ptr %x, i32 {i}\n%v{i} = load volatile float, ptr %p{i}\n"
        f"%m{i} = fmul float %v{i}, {i + 2}.0\n%s{i} = fdiv float %m{i}, %v0\nstore volatile float %s{i}, ptr %y\n"
        for i in range(steps)
    )
    source = f"define ptx_kernel void @{MANGLED}(ptr %x, ptr %y, i32 %n) {{\n{body}ret void\n}}"
    command = [llc, "-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_70"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def repeated(module: str, size: int) -> Iterator[str]:
    """The module, with its kernel repeated under new names up to `size` bytes."""
    header, mark, kernel = module.partition(".visible .entry")
    yield header
    for index in range(size // len(mark + kernel) + 1):
        yield mark + kernel.replace(NAME, f"k{index:0{len(NAME) - 1}}")


def measure(command: list[str], status: int, runs: int) -> Cost:
    """The fastest of several runs."""
    costs = []
    for _ in range(runs):
        start = time.perf_counter()
        # grep stops at its first match when it writes to /dev/null.
        with (
            tempfile.TemporaryFile() as output,
            subprocess.Popen(command, stdout=output, stderr=output) as child,
        ):
            _, raw_status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(raw_status) != status:
            sys.exit(f"{' '.join(command)} did not exit with status {status}")
        costs.append(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024))
    return min(costs, key=lambda cost: cost.wall)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpcheck", default="target/release/warpcheck")
    parser.add_argument("--llc", default="llc-19")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    large, small = compile_kernel(options.llc, 100), compile_kernel(options.llc, 2)
    failing = large.replace("ret;", "suq.depth.b32 %r1, [%rd1];\n\tret;")
    cases = [
        ("one kernel", large, 0, [], 0),
        ("5 MB", large, 5, [], 0),
        ("50 MB", large, 50, [], 0),
        ("50 MB, --json", large, 50, ["--json"], 0),
        ("50 MB, --never and --exports", large, 50, ["--never", "ld.local", "--exports", "absent"], 1),
        ("50 MB, a finding in each kernel", failing, 50, [], 1),
        ("50 MB of tiny kernels", small, 50, [], 0),
    ]
    is_within_limits = True
    print(f"{'input':34}{'wall s':>8}{'cpu s':>8}{'peak MB':>9}{'cpu / grep':>12}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.ptx")
        for label, module, megabytes, flags, status in cases:
            # Written in pieces, since a child's peak memory starts from this process's.
            with path.open("w") as file:
                file.writelines(repeated(module, megabytes * MEGABYTE))
            cost = measure([options.warpcheck, "inspect", str(path), *flags], status, options.runs)
            grep = measure(["grep", "-c", ";", str(path)], 0, options.runs)
            ratio = cost.cpu / max(grep.cpu, 1e-6)
            print(f"{label:34}{cost.wall:8.3f}{cost.cpu:8.3f}{cost.memory / MEGABYTE:9.0f}{ratio:12.1f}")
            is_within_limits &= cost.wall < SECONDS_LIMIT and cost.memory < MEMORY_LIMIT
    return 0 if is_within_limits else 1


if __name__ == "__main__":
    sys.exit(main())
