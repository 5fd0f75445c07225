#!/usr/bin/env python3
"""Times the PTX emulator against Oclgrind on the same kernels, and measures its peak memory as the grid grows.

Both run on one thread with their checks for races and uninitialised values. Each time is that of the whole command,
and the least of several runs. Needs clang, GNU time and Oclgrind (`apt install clang-19 time oclgrind`).
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KERNELS = ROOT / "scripts/bench_emulator"
OCLGRIND = ["oclgrind-kernel", "--data-races", "--uninitialized", "--num-threads", "1"]

CROWDS = [65_536, 1_048_576, 4_194_304]


@dataclass
class Case:
    kernel: str
    title: str
    directives: list[str]
    simulation: list[str]  # Oclgrind's input after the kernel's name: global size, local size, arguments


def product(n: int) -> Case:
    """With a = i and b = 1, each element is the sum of a row of `a`, which f32 holds exactly."""
    directives = [
        f"BUFFER: a f32[{n * n}] = i",
        f"BUFFER: b f32[{n * n}] = 1",
        f"BUFFER: c f32[{n * n}]",
        f"LAUNCH: product<<<({n // 16}, {n // 16}), (16, 16)>>>(a, b, c, {n})",
        f"EXPECT: c = i / {n} * {n * n} + {n * (n - 1) // 2}",
    ]
    simulation = [
        f"{n} {n} 1",
        "16 16 1",
        f"<size={4 * n * n} range=0:1:{n * n - 1}>",
        f"<size={4 * n * n} fill=1>",
        f"<size={4 * n * n} noinit>",
        f"<size=4> {n}",
    ]
    return Case("product", f"tiled matrix product, {n} x {n}", directives, simulation)


def stencil(n: int) -> Case:
    """A weighted mean leaves a linear ramp as it is."""
    directives = [
        f"BUFFER: ramp f32[{n * n}] = i",
        f"BUFFER: out f32[{n * n}]",
        f"LAUNCH: stencil<<<({n // 16}, {n // 16}), (16, 16)>>>(ramp, out, {n})",
        "EXPECT: out = i",
    ]
    simulation = [
        f"{n} {n} 1",
        "16 16 1",
        f"<size={4 * n * n} range=0:1:{n * n - 1}>",
        f"<size={4 * n * n} noinit>",
        f"<size=4> {n}",
    ]
    return Case("stencil", f"five-point stencil, {n} x {n}", directives, simulation)


def collatz_steps(value: int) -> int:
    steps = 0
    while value != 1:
        value = 3 * value + 1 if value % 2 else value // 2
        steps += 1
    return steps


def collatz(threads: int) -> Case:
    histogram = [0] * 64
    for value in range(1, threads + 1):
        histogram[collatz_steps(value) % 64] += 1
    directives = [
        "BUFFER: histogram u32[64] = 0",
        f"LAUNCH: collatz<<<{threads // 256}, 256>>>(histogram)",
        f"EXPECT: histogram = {histogram}",
    ]
    simulation = [f"{threads} 1 1", "256 1 1", "<size=256 fill=0>"]
    return Case("collatz", f"histogram of Collatz steps, {threads:,} threads", directives, simulation)


def crowd(threads: int) -> list[str]:
    return [
        "BUFFER: words u32[512] = i",
        f"LAUNCH: crowd<<<{threads // 256}, 256>>>(words)",
        "EXPECT: words = i < 256 ? i : 511 - i",
    ]


def execute(command: list[str | Path], folder: Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done


def compile_ptx(clang: str) -> str:
    language = ["-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_80", "--cuda-feature=+ptx70"]
    headers = ["-nocudainc", "-nocudalib", "-include", str(ROOT / "config/prelude.h")]
    return execute([clang, *language, *headers, "-O2", "-S", "kernels.cu", "-o", "-"], KERNELS).stdout


def write_test(path: Path, directives: list[str], ptx: str) -> Path:
    comments = "".join(f"// {line}\n" for line in ["MATRIX: nvptx", *directives])
    path.write_text(f"{comments}\n{ptx}")
    return path


def time_oclgrind(case: Case, folder: Path) -> float:
    simulation = folder / f"{case.kernel}.sim"
    simulation.write_text("\n".join(["kernels.cl", case.kernel, *case.simulation, ""]))
    start = time.perf_counter()
    done = execute([*OCLGRIND, simulation], KERNELS)
    seconds = time.perf_counter() - start
    if done.stderr:
        sys.exit(f"Oclgrind objects to {case.kernel}:\n{done.stderr[:2000]}")
    return seconds


def time_emulator(command: list[str | Path], test: Path) -> float:
    start = time.perf_counter()
    done = execute([*command, "run", test.name, "-j1", "--filter", "::emulate$"], test.parent)
    seconds = time.perf_counter() - start
    if not re.search(r"(?m)^1 passed", done.stdout):
        sys.exit(f"{test.name} did not pass:\n{done.stdout}{done.stderr}")
    return seconds


def peak_mebibytes(warpcheck: Path, test: Path) -> float:
    """GNU time measures it, because a child of this script would start with Python's own peak."""
    report = test.with_suffix(".peak")
    time_emulator(["time", "--format=%M", "--output", report, warpcheck], test)
    return int(report.read_text()) / 1024


def compare_speed(warpcheck: Path, ptx: str, folder: Path, runs: int) -> None:
    print("| kernel | Oclgrind, seconds | warpcheck, seconds | ratio |")
    print("| --- | --- | --- | --- |")
    for case in [product(128), stencil(512), collatz(16_384)]:
        test = write_test(folder / f"{case.kernel}.ptx", case.directives, ptx)
        ours = min(time_emulator([warpcheck], test) for _ in range(runs))
        theirs = min(time_oclgrind(case, folder) for _ in range(runs))
        print(f"| {case.title} | {theirs:.2f} | {ours:.3f} | {theirs / ours:.1f}x |", flush=True)


def measure_memory(warpcheck: Path, ptx: str, folder: Path) -> None:
    print("| threads, on one buffer of 2 KiB | peak memory, MiB |")
    print("| --- | --- |")
    for threads in CROWDS:
        test = write_test(folder / f"crowd{threads}.ptx", crowd(threads), ptx)
        print(f"| {threads:,} | {peak_mebibytes(warpcheck, test):.1f} |", flush=True)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--warpcheck", type=Path, default=ROOT / "target/release/warpcheck")
    parser.add_argument("--clang", default="clang-19", help="the compiler that makes the PTX")
    parser.add_argument("--runs", type=positive, default=3, help="how often each command is timed")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the tests, for a profiler")
    arguments = parser.parse_args()
    warpcheck = arguments.warpcheck.resolve()
    for program in (warpcheck, arguments.clang, OCLGRIND[0], "time"):
        if not shutil.which(program):
            sys.exit(f"{program} is not installed")
    ptx = compile_ptx(arguments.clang)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        compare_speed(warpcheck, ptx, folder, arguments.runs)
        print()
        measure_memory(warpcheck, ptx, folder)


if __name__ == "__main__":
    main()
