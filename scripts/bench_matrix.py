#!/usr/bin/env python3
"""Times MATRIX tests of small kernels against lit running the same compiles, as `clang ... | FileCheck`.

    cargo build --release && scripts/bench_matrix.py [cuda] [hip] [nvptx]

Needs lit, and the toolkit of each backend. Each has a row for its cells alone, and one with the validator that
warpcheck also runs by default.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from bench_scale import LIT_CONFIG, WARPCHECK
from compare_lit import Cost, adopt_orphans, run

# For each backend: its architecture, the output that is checked, and the kernel's first line.
BACKENDS = {
    "cuda": ("sm_80", "PTX", ""),
    "hip": ("gfx90a", "ISA", "#include <hip/hip_runtime.h>"),
    "nvptx": ("sm_80", "PTX", ""),
}
BODIES = [
    "y[i] += {n} * x[i];",
    "__shared__ float s[64]; s[i] = x[i] * {n}; __syncthreads(); y[i] = s[63 - i];",
    "float sum = 0; for (int k = 0; k < count; k++) sum += x[k * {n} + i]; y[i] = sum;",
    "if (i < count) y[i] = x[i] > {n} ? x[i] / y[i] : 0;",
]
TEST = """// {directive}
// CHECK-{output}: kernel{n}
{include}
extern "C" __global__ void kernel{n}(const float *x, float *y, int count) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  {body}
}}
"""


def write_tests(folder: Path, backend: str, directive: str, count: int) -> None:
    _, output, include = BACKENDS[backend]
    folder.mkdir()
    for n in range(2, count + 2):
        body = BODIES[n % len(BODIES)].format(n=n)
        text = TEST.format(directive=directive, output=output, include=include, body=body, n=n)
        (folder / f"k{n}.cu").write_text(text)


def plain_command(warpcheck: list[str], test: Path) -> str:
    """The compile that warpcheck prints for a copy of the test that fails, as a RUN line spells it."""
    failing = test.parent.parent / test.name
    failing.write_text(test.read_text().replace(": kernel", ": absent"))
    said = subprocess.run([*warpcheck, failing.name], cwd=failing.parent, capture_output=True, text=True, check=False)
    _, found, commands = said.stdout.partition("\ncommands:\n")
    if not found:
        sys.exit(f"warpcheck compiled nothing:\n{said.stdout}{said.stderr}")
    return commands.splitlines()[0].strip().replace(str(failing), "%s")


def cost(command: list[str]) -> Cost:
    spent, codes = run(command, bindir="", watch_memory=False)
    if {code for name, code in codes.items() if not name.endswith("::device")} != {"PASS"}:
        sys.exit(f"not every test passed: {' '.join(command)}")
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("backends", nargs="*", default=list(BACKENDS), help="by default all three")
    parser.add_argument("--llvm", default="22", help="a major version")
    parser.add_argument("--warpcheck", default=WARPCHECK)
    parser.add_argument("--kernels", type=int, default=100)
    args = parser.parse_args()

    adopt_orphans()
    bindir = subprocess.check_output([f"llvm-config-{args.llvm}", "--bindir"], text=True).strip()
    warpcheck = [str(Path(args.warpcheck).resolve()), "run", "--llvm", bindir, "--device", "none", "-j2"]
    print(f"{'':21}{'lit':>9}{'warpcheck':>11}{'wall':>7}{'CPU':>7}")
    for backend in args.backends:
        arch, output, _ = BACKENDS[backend]
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch).resolve()
            write_tests(root / "matrix", backend, f"MATRIX: {backend} arch={arch} opt=O2 pm=new", args.kernels)
            clang = plain_command(warpcheck, root / "matrix/k2.cu")
            write_tests(
                root / "lit", backend, f"RUN: {clang} | FileCheck %s --check-prefix=CHECK-{output}", args.kernels
            )
            config = LIT_CONFIG.format(out=str(root / "out"), bindir=bindir)
            (root / "lit/lit.cfg.py").write_text(config + 'config.suffixes = [".cu"]\n')

            lit = cost(["lit", "-j2", str(root / "lit")])
            for work, only in [("cells", ["--filter", "O2$"]), ("and validator", [])]:
                ours = cost([*warpcheck, *only, str(root / "matrix")])
                ratios = f"{lit.wall / ours.wall:6.1f}x{lit.cpu / ours.cpu:6.1f}x"
                print(f"{backend:7}{work:14}{lit.wall:7.2f} s{ours.wall:9.2f} s{ratios}", flush=True)


if __name__ == "__main__":
    main()
