#!/usr/bin/env python3
"""Times the runner's own costs through each interface: one small test, listing, and suites of growing size.

    cargo build --release && scripts/bench_scale.py

Needs LLVM 19, lit and cargo-nextest. The suites are generated, and lit is timed beside warpcheck where it can run them.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
WARPCHECK = str(CHECKOUT / "target/release/warpcheck")
LIT = [sys.executable, "-c", "from lit.main import main; main()"]
FUNCTION = "define i32 @f(i32 %a) {{\n  %b = mul i32 %a, {factor}\n  ret i32 %b\n}}\n"
RUN_TEST = "; RUN: llc -mtriple=nvptx64 < %s | FileCheck %s\n; CHECK: {check}\n" + FUNCTION
MATRIX_TEST = "; MATRIX: nvptx arch=sm_70 opt=O2 pm=new\n; CHECK-PTX: {check}\n" + FUNCTION
LIT_CONFIG = """import lit.formats
config.name = "bench"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll"]
config.test_exec_root = {out!r}
config.environment["PATH"] = {bindir!r}
"""


def seconds(command: list[str], folder: Path, runs: int, status: int = 0) -> float:
    times = []
    environment = {**os.environ, "WARPCHECK_LLVM": "19", "WARPCHECK_DEVICE": "none"}
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
        times.append(time.perf_counter() - start)
        if done.returncode != status:
            sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr.decode()[-2000:]}")
    return statistics.median(times)


def make_suite(root: Path, template: str, count: int, check: str = "mul.lo") -> Path:
    """Returns a folder with the tests in `suites`, where the project's own test binary looks for them."""
    folder = Path(tempfile.mkdtemp(dir=root))
    for index in range(count):
        path = folder / f"suites/{index // 500}/t{index}.ll"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(template.format(check=check, factor=2 * index + 1001))
    bindir = subprocess.check_output(["llvm-config-19", "--bindir"], text=True).strip()
    (folder / "suites/lit.cfg.py").write_text(LIT_CONFIG.format(out=str(folder / "out"), bindir=bindir))
    (folder / "suites/warpcheck.toml").touch()
    return folder


def build_test_binary(root: Path) -> tuple[str, list[str]]:
    """The `harness = false` binary, and the command that has nextest run it without building."""
    target = ["--release", "--test", "suites"]
    listing = ["cargo", "nextest", "list", *target, "--list-type", "binaries-only", "--message-format", "json"]
    binaries = subprocess.check_output(listing, cwd=CHECKOUT, stderr=subprocess.DEVNULL)
    (root / "binaries.json").write_bytes(binaries)
    (root / "cargo.json").write_bytes(
        subprocess.check_output(["cargo", "metadata", "--format-version=1"], cwd=CHECKOUT)
    )
    nextest = ["cargo-nextest", "nextest", "run", "--binaries-metadata", str(root / "binaries.json")]
    nextest += ["--cargo-metadata", str(root / "cargo.json"), "--workspace-remap", ".", "--no-fail-fast", "-j2"]
    return json.loads(binaries)["rust-binaries"]["warpcheck::suites"]["binary-path"], nextest


def row(work: str, interface: str, ours: float, lit: float | None = None) -> None:
    print(f"{work:34}{interface:14}{ours:9.3f}" + (f"{lit:9.3f}{lit / ours:7.1f}" if lit else ""), flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        test_binary, nextest = build_test_binary(root)
        print(f"{'work':34}{'interface':14}{'seconds':>9}{'lit':>9}{'ratio':>7}")
        for count, check, runs in [(1, "mul.lo", 21), (200, "mul.lo", 3), (2000, "mul.lo", 1), (200, "absent", 3)]:
            folder, fails = make_suite(root, RUN_TEST, count, check), check == "absent"
            (folder / "Cargo.toml").touch()
            work = f"{count} RUN, {'failing' if fails else 'passing'}"
            lit = seconds([*LIT, "-j2", "suites"], folder, runs, int(fails))
            row(work, "command line", seconds([WARPCHECK, "run", "-j2", "suites"], folder, runs, int(fails)), lit)
            row(work, "cargo test", seconds([test_binary, "--test-threads=2"], folder, runs, 101 * fails), lit)
            row(work, "nextest", seconds(nextest, folder, runs, 100 * fails), lit)
        for count in (50, 500):
            folder, work = make_suite(root, MATRIX_TEST, count), f"{count} MATRIX, with ptxas"
            (folder / "Cargo.toml").touch()
            row(work, "command line", seconds([WARPCHECK, "run", "-j2", "suites"], folder, 1))
            row(work, "nextest", seconds(nextest, folder, 1))
        # Each MATRIX file is three tests: its cell, its validator and its device.
        for kind, template, files in [("RUN", RUN_TEST, 50_000), ("MATRIX", MATRIX_TEST, 16_667)]:
            folder, work = make_suite(root, template, files), f"listing 50,000 {kind}"
            row(work, "command line", seconds([WARPCHECK, "run", "--list", "suites"], folder, 5))
            row(work, "cargo test", seconds([test_binary, "--list"], folder, 5))


if __name__ == "__main__":
    main()
