#!/usr/bin/env python3
"""Times the runner's own costs through each interface: one small test, listing, and suites of growing size.

    scripts/bench_scale.py [--ratios]

Needs LLVM 19, the CUDA toolkit, lit and cargo-nextest. The suites are generated. lit is timed where it can run them.
The command line is a release build. `cargo test` and nextest run, in the default profile, a crate that `init` set up.
"""

import argparse
import ctypes
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import prebuilt_nextest

CHECKOUT = Path(__file__).resolve().parent.parent
WARPCHECK = str(CHECKOUT / "target/release/warpcheck")
CRATE = CHECKOUT / "target/bench-crate"
SUITE = "tests/gpu"
LIT = [sys.executable, "-c", "from lit.main import main; main()"]
PR_SET_CHILD_SUBREAPER = 36
MANIFEST = """[package]
name = "kernels"
version = "0.1.0"
edition = "2024"

[workspace]

[dev-dependencies]
warpcheck = { path = "../.." }
"""
FUNCTION = "define i32 @f(i32 %a) {{\n  %b = mul i32 %a, {factor}\n  ret i32 %b\n}}\n"
RUN_TEST = "; RUN: llc -mtriple=nvptx64 < %s | FileCheck %s\n; CHECK: {check}\n" + FUNCTION
MATRIX_TEST = "; MATRIX: nvptx arch=sm_70 opt=O2 pm=new\n; CHECK-PTX: {check}\n" + FUNCTION
CUDA_TEST = """// MATRIX: cuda arch=sm_80 opt=O2 pm=new
// CHECK-PTX: {check}
__global__ void k(int *x) {{ *x *= {factor}; }}
"""
LIT_CONFIG = """import lit.formats
config.name = "bench"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll"]
config.test_exec_root = {out!r}
config.environment["PATH"] = {bindir!r}
"""


@dataclass
class Interface:
    command: list[str]
    failure_status: int = 1


@dataclass
class Times:
    wall: float
    cpu: float


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_once(interface: Interface, fails: bool) -> Times:
    """The run lasts until its last process has ended, so a server's time counts."""
    environment = {**os.environ, "WARPCHECK_LLVM": "19", "WARPCHECK_DEVICE": "none"}
    start = Times(time.perf_counter(), cpu_of_children())
    done = subprocess.run(interface.command, cwd=CRATE, env=environment, capture_output=True, check=False)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    if done.returncode != (interface.failure_status if fails else 0):
        sys.exit(f"{' '.join(interface.command)} exited with {done.returncode}:\n{done.stderr.decode()[-2000:]}")
    return Times(time.perf_counter() - start.wall, cpu_of_children() - start.cpu)


def time_side_by_side(interfaces: dict[str, Interface], runs: int, fails: bool = False) -> dict[str, Times]:
    """The medians of runs that take turns."""
    rounds = [{name: time_once(interface, fails) for name, interface in interfaces.items()} for _ in range(runs)]
    medians = {}
    for name in interfaces:
        wall = statistics.median(times[name].wall for times in rounds)
        cpu = statistics.median(times[name].cpu for times in rounds)
        medians[name] = Times(wall, cpu)
    return medians


def make_suite(template: str, count: int, check: str = "mul.lo", suffix: str = "ll") -> None:
    suite = CRATE / SUITE
    shutil.rmtree(suite)
    for index in range(count):
        path = suite / f"{index // 500}/t{index}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(template.format(check=check, factor=2 * index + 1001))
    bindir = subprocess.check_output(["llvm-config-19", "--bindir"], text=True).strip()
    (suite / "lit.cfg.py").write_text(LIT_CONFIG.format(out=str(CRATE / "tests/out"), bindir=bindir))
    (suite / "warpcheck.toml").touch()


def make_crate() -> None:
    """Keeps only what an earlier run has built."""
    shutil.rmtree(CRATE / "tests", ignore_errors=True)
    CRATE.mkdir(exist_ok=True)
    (CRATE / "Cargo.toml").write_text(MANIFEST)
    shutil.copy(CHECKOUT / "Cargo.lock", CRATE)
    subprocess.run([WARPCHECK, "init"], cwd=CRATE, stdout=subprocess.DEVNULL, check=True)


def build_interfaces(scratch: Path) -> dict[str, Interface]:
    subprocess.run(["cargo", "build", "--release", "--locked", "--bin", "warpcheck"], cwd=CHECKOUT, check=True)
    make_crate()
    built = prebuilt_nextest.build(CRATE, ["--test", "gpu"], scratch)
    return {
        "lit": Interface([*LIT, "-j2", SUITE]),
        "warpcheck lit": Interface([WARPCHECK, "lit", "-j2", SUITE]),
        "command line": Interface([WARPCHECK, "run", "-j2", SUITE]),
        "cargo test": Interface(["cargo", "test", "--test", "gpu", "--", "--test-threads=2"], 101),
        "test binary": Interface([built.binary, "--test-threads=2"], 101),
        "nextest": Interface([*built.nextest, "-j2"], 100),
    }


def without_lit(interfaces: dict[str, Interface]) -> dict[str, Interface]:
    return {name: interface for name, interface in interfaces.items() if name not in ("lit", "warpcheck lit")}


def print_rows(work: str, measured: dict[str, Times]) -> None:
    for name, times in measured.items():
        against_lit = f"{measured['lit'].wall / times.wall:9.1f}" if "lit" in measured else ""
        print(f"{work:28}{name:16}{times.wall:9.3f}{times.cpu:9.3f}{against_lit}", flush=True)


def print_table(interfaces: dict[str, Interface]) -> None:
    print(f"{'work':28}{'interface':16}{'wall':>9}{'CPU':>9}{'lit/wall':>9}")
    for count, runs in [(1, 11), (200, 3), (2000, 1)]:
        for check, fails in [("mul.lo", False), ("absent", True)]:
            make_suite(RUN_TEST, count, check)
            print_rows(f"{count} RUN, {'failing' if fails else 'passing'}", time_side_by_side(interfaces, runs, fails))
    for count in (50, 500):
        make_suite(MATRIX_TEST, count)
        print_rows(f"{count} MATRIX, with ptxas", time_side_by_side(without_lit(interfaces), 1))
    listers = {name: Interface([*interfaces[name].command, "--list"]) for name in ("command line", "test binary")}
    # Each MATRIX file is three tests: its cell, its validator and its device.
    for kind, template, files in [("RUN", RUN_TEST, 50_000), ("MATRIX", MATRIX_TEST, 16_667)]:
        make_suite(template, files)
        print_rows(f"listing 50,000 {kind}", time_side_by_side(listers, 5))


def print_ratios(interfaces: dict[str, Interface]) -> None:
    def ratio(measured: dict[str, Times], work: str, above: str, below: str) -> None:
        wall = measured[above].wall / measured[below].wall
        cpu = measured[above].cpu / measured[below].cpu
        seconds = f"{measured[above].wall:.2f} s / {measured[below].wall:.2f} s"
        print(f"{work:12}{f'{above} / {below}':30}{wall:6.2f}{cpu:6.2f}   {seconds}", flush=True)

    del interfaces["test binary"]
    print(f"{'work':12}{'ratio':30}{'wall':>6}{'CPU':>6}")
    make_suite(RUN_TEST, 400)
    measured = time_side_by_side(interfaces, 3)
    ratio(measured, "400 RUN", "lit", "nextest")
    ratio(measured, "400 RUN", "lit", "warpcheck lit")
    ratio(measured, "400 RUN", "cargo test", "command line")
    make_suite(MATRIX_TEST, 150)
    measured = time_side_by_side(without_lit(interfaces), 3)
    ratio(measured, "150 MATRIX", "nextest", "command line")
    ratio(measured, "150 MATRIX", "cargo test", "command line")
    make_suite(CUDA_TEST, 100, suffix="cu")
    measured = time_side_by_side(without_lit(interfaces), 1)
    ratio(measured, "100 cuda", "nextest", "command line")
    ratio(measured, "100 cuda", "cargo test", "command line")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ratios", action="store_true", help="only compare the interfaces, which takes two minutes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        interfaces = build_interfaces(Path(scratch))
        # Orphans become our children, so that we can wait for them.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        if arguments.ratios:
            print_ratios(interfaces)
        else:
            print_table(interfaces)


if __name__ == "__main__":
    main()
