#!/usr/bin/env python3
"""Times distinct small kernels on an NVIDIA GPU in three ways: in one worker, a process each, an nvcc program each.

bench_device.py prepare FOLDER    where clang is: writes the tests and compiles them into a bundle
bench_device.py measure FOLDER    where the GPU and nvcc are: runs them, one at a time
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LENGTH = 1024

KERNEL = """\
extern "C" __global__ void kernel{number}(const int *x, int *y) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = (x[i] * {factor} + {number}) ^ (x[i] >> {shift});
}}
"""

DIRECTIVES = """\
// MATRIX: nvptx pm=new arch=sm_80 opt=O2
// BUFFER: x i32[{length}] = i
// BUFFER: y i32[{length}]
// LAUNCH: kernel{number}<<<{length} / 256, 256>>>(x, y)
// EXPECT: y = (i * {factor} + {number}) ^ (i >> {shift})
"""

HOST = """\
int main() {{
  int host[{length}], *x, *y;
  for (int i = 0; i < {length}; i++) host[i] = i;
  if (cudaMalloc(&x, sizeof host) || cudaMalloc(&y, sizeof host)) return 1;
  if (cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice)) return 1;
  kernel{number}<<<{length} / 256, 256>>>(x, y);
  if (cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost)) return 1;
  for (int i = 0; i < {length}; i++)
    if (host[i] != ((i * {factor} + {number}) ^ (i >> {shift}))) return 1;
}}
"""


def source(template: str, number: int) -> str:
    return template.format(number=number, factor=2 * number + 3, shift=number % 7 + 1, length=LENGTH)


def timed(*command: str | Path, folder: Path | None = None) -> float:
    """The seconds that a command takes. The driver's cache is off, so that no run gains from the one before."""
    env = {**os.environ, "CUDA_CACHE_DISABLE": "1"}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def prepare(warpcheck: Path, folder: Path, llvm: str, count: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bundle = (folder / "kernels.bundle").resolve()
    with tempfile.TemporaryDirectory() as tests:
        for number in range(count):
            Path(tests, f"kernel{number:04}.cu").write_text(source(DIRECTIVES + KERNEL, number))
        options = ["--llvm", llvm, "--device", "none", "-j", "1"]
        seconds = timed(warpcheck, "run", *options, "--bundle", bundle, folder=Path(tests))
    print(f"compiled and checked {count} kernels, one at a time, in {seconds:.1f} s: {bundle}")


def measure(warpcheck: Path, folder: Path, samples: int) -> None:
    replay: list[str | Path] = [warpcheck, "replay", folder / "kernels.bundle", "--device", "cuda", "-j", "1"]
    with tempfile.TemporaryDirectory() as scratch:
        report, program, text = (Path(scratch, name) for name in ("report.json", "program", "program.cu"))
        together = timed(*replay, "-o", report)
        tests = json.loads(report.read_text())["tests"]
        if any(test["code"] != "PASS" for test in tests):
            sys.exit("some kernels did not run")
        apart = sum(timed(*replay, "--filter", f"^{re.escape(test['name'])}$") for test in tests)
        samples = min(samples, len(tests))
        building = running = 0.0
        for number in range(samples):
            text.write_text(source(KERNEL + HOST, number))
            building += timed("nvcc", "-arch=native", text, "-o", program)
            running += timed(program)
    rows = [
        ("one worker", len(tests), together),
        ("a warpcheck process each", len(tests), apart),
        ("an nvcc program each, run only", samples, running),
        ("an nvcc program each, built and run", samples, building + running),
    ]
    print("| way | tests | seconds | tests a second | time a test, against one worker |")
    print("| --- | --- | --- | --- | --- |")
    for way, count, seconds in rows:
        ratio = seconds / count / (together / len(tests))
        print(f"| {way} | {count} | {seconds:.2f} | {count / seconds:.1f} | {ratio:.1f}x |")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["prepare", "measure"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--warpcheck", type=Path, default=Path(__file__).parent.parent / "target/release/warpcheck")
    parser.add_argument("--llvm", default="19", help="the toolchain that `prepare` uses")
    parser.add_argument("--kernels", type=positive, default=200, help="how many `prepare` writes")
    parser.add_argument("--nvcc-samples", type=positive, default=20, help="how many `measure` builds with nvcc")
    arguments = parser.parse_args()
    if arguments.step == "prepare":
        prepare(arguments.warpcheck.resolve(), arguments.folder, arguments.llvm, arguments.kernels)
    else:
        measure(arguments.warpcheck.resolve(), arguments.folder, arguments.nvcc_samples)


if __name__ == "__main__":
    main()
