#!/usr/bin/env python3
"""Shows how CPU time and peak memory grow, for each shape of input at a size and at ten times that size.

    cargo build --release && scripts/bench_growth.py target/release/warpcheck [SHAPE...]

Exits with 1 if a shape takes more than 15 times the time. Needs LLVM 19 and lit. Most cells are compiled by `sed`, so
that the time is warpcheck's.
"""

import argparse
import json
import multiprocessing
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

MOST_GROWTH = 15
CPU_LIMIT_SECONDS = 20

Files = dict[str, str]

PTX_HEAD = ".version 7.0\n.target sm_70\n.address_size 64\n"
PTX_MATRIX = "// MATRIX: nvptx arch=sm_70\n"
SIX_MEGABYTES = "ret i32 0 ; padding that makes a line of just sixty bytes.\n" * 100_000
LIT_CONFIG = """import lit.formats
config.name = "growth"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test"]
"""


@dataclass
class Shape:
    name: str
    size: int
    make: Callable[[int], Files]
    command: str
    status: int = 0


def lines(template: str, count: int) -> str:
    """`template` for each number, which takes the place of every `#`."""
    return "".join(template.replace("#", str(number)) + "\n" for number in range(count))


def values(count: int) -> str:
    return ",".join(f"v{number}" for number in range(count))


def sed_backend(script: str, source: str = "{source}") -> Files:
    """The backend `mine`, with the axis `side`."""
    matrix = 'languages = ["ll"]\noutputs = ["OUT"]\n[[axis]]\nname = "side"\nvalues = ["a", "b"]\ndefault = ["a"]\n'
    matrix += f'[[step]]\nmakes = "OUT"\nrun = {json.dumps(["sed", script, source])}\n'
    return {"mine.toml": matrix, "warpcheck.toml": 'matrix = ["mine.toml"]\n'}


def sed_cells(count: int, script: str, test: str, source: str = "{source}") -> Files:
    """One test, with `count` cells that differ in `{n}`."""
    files = sed_backend(script, source)
    files["mine.toml"] += f'[[axis]]\nname = "n"\nvalues = {json.dumps(values(count).split(","))}\n'
    return {**files, "t.ll": "; MATRIX: mine\n" + test}


def kernel(name: str) -> str:
    body = "  .reg .b64 %rd<2>;\n  ld.param.u64 %rd1, [p];\n  st.global.u32 [%rd1], 1;\n  ret;\n"
    return f".visible .entry {name}(.param .u64 p)\n{{\n{body}}}"


def dag(pattern: str, order: str, count: int) -> Files:
    checks = lines(f"CHECK-DAG: {pattern}", count).splitlines(keepends=True)
    if order == "reversed":
        checks.reverse()
    if order == "shuffled":
        random.Random(0).shuffle(checks)
    body = lines("  %v# = add i32 %w#, #, !tag", count)
    return {"checks": "".join(checks), "input": f"define void @f() {{\n{body}}}\n"}


def prefixes(count: int) -> Files:
    runs = lines("; RUN: llc < %s | FileCheck %s --check-prefix=PREFIX#", count)
    return {"t.ll": runs + lines("; PREFIX#: ret i32 %a", count)}


def unblessed_cells(count: int) -> Files:
    test = "define i32 @f(i32 %a) {\n  %b = add i32 %a, 101\n  ret i32 %b\n}\n"
    return sed_cells(count, "/^;/d;s/101/{n}/", test)


def large_run_lines(count: int) -> Files:
    return {"big": SIX_MEGABYTES, "t.test": lines("RUN: cat %S/big | FileCheck %s", count) + "CHECK: ret i32\n"}


def large_distinct_run_lines(count: int) -> Files:
    script = lines("RUN: sed 1s/0/#/ %S/big | FileCheck %s", count)
    return {"big": SIX_MEGABYTES, "t.test": script + "CHECK: ret i32\n"}


def large_cells(count: int) -> Files:
    return {"big": SIX_MEGABYTES, **sed_cells(count, "1s/0/{n}/", "; CHECK-OUT: ret i32\n", "{folder}/big")}


def large_tests(count: int) -> Files:
    test = "RUN: cat %S/big | FileCheck %s\nCHECK: ret i32\n"
    return {"big": SIX_MEGABYTES, **{f"t{number}.test": test for number in range(count)}}


def exports(count: int) -> Files:
    return {"t.ptx": PTX_MATRIX + lines("// EXPORTS: k#", count) + PTX_HEAD + lines(kernel("k#"), count)}


def budgets(count: int) -> Files:
    """AMDGPU's assembler is quick, where ptxas would take most of the time."""
    test = "; MATRIX: amdgpu arch=gfx90a opt=O0 pm=new\n" + lines("; BUDGET: k#: instructions <= 9", count)
    return {"t.ll": test + lines("define amdgpu_kernel void @k#() {\n  ret void\n}", count)}


def launches(count: int) -> Files:
    script = f"// BUFFER: b u32[{count}] = 1\n" + lines("// LAUNCH: k<<<1, 1>>>(b)", count)
    return {"t.ptx": PTX_MATRIX + script + lines("// EXPECT: b[#] = 1", count) + PTX_HEAD + kernel("k")}


def launched_kernels(count: int) -> Files:
    script = "// BUFFER: b u32[1] = 0\n" + lines("// LAUNCH: k#<<<1, 1>>>(b)", count) + "// EXPECT: b = 1\n"
    return {"t.ptx": PTX_MATRIX + script + PTX_HEAD + lines(kernel("k#"), count)}


def waivers(count: int) -> Files:
    calls = lines("  call.uni missing#, ();", count)
    module = PTX_HEAD + lines(".extern .func missing#();", count) + f".visible .entry k()\n{{\n{calls}  ret;\n}}\n"
    waived = lines("// WAIVE: undefined missing# because it is linked later", count)
    return {"t.ptx": PTX_MATRIX + "// EXPORTS: k\n" + waived + module}


def axis_values(count: int) -> Files:
    test = f"; MATRIX: mine\n; AXIS: N={values(count)}\n; CHECK-OUT: ret [[N]]{{{{$}}}}\n"
    return {**sed_backend("/^;/d"), "t.ll": test + "ret v0\n"}


def named_cells(count: int) -> Files:
    return {**axis_values(count), "arguments": lines("t.ll::a-v#", count)}


def agreeing_cells(count: int) -> Files:
    script = f"// AXIS: N={values(count)}\n// CHECK-PTX-NOT: [[N]]\n"
    script += "// BUFFER: b u32[1] = 0\n// LAUNCH: k<<<1, 1>>>(b)\n// AGREE: b\n"
    return {"t.ptx": PTX_MATRIX + script + PTX_HEAD + kernel("k")}


def half_failing_cells(count: int) -> Files:
    return sed_cells(count, "/^;/d;s/X/{n}/", "; CHECK-OUT: ret v{{[0-9]*[02468]$}}\nret X\n")


def functions(count: int) -> Files:
    module = lines("define i32 @f#(i32 %a) {\n  %b = add i32 %a, SIDE\n  ret i32 %b\n}", count)
    return {**sed_backend("/^;/d;s/SIDE/%{side}/"), "t.ll": "; MATRIX: mine\n; CHECK-OUT: ret\n" + module}


def long_function(count: int) -> Files:
    module = "define void @f() {\n" + lines("  %v# = add i32 #, SIDE\n  store i32 %v#, ptr @g#", count) + "}\n"
    return {**sed_backend("/^;/d;s/SIDE/@{side}/"), "t.ll": "; MATRIX: mine\n; CHECK-OUT: add\n" + module}


def folded_functions(count: int) -> Files:
    module = lines("define i32 @f#(i32 %a) {\n  %b = mul i32 %a, 2\n  ret i32 %b\n}", count)
    return {"t.ll": "; RUN: opt -passes=instcombine -S %s | FileCheck %s\n; CHECK: mul i32\n" + module}


def failing_tests(count: int) -> Files:
    return {f"t{number}.test": f"RUN: echo a | FileCheck %s\nCHECK: b{number}\n" for number in range(count)}


def accepted_lines(count: int) -> Files:
    heading = "# Dead checks accepted by `warpcheck lint --accept`, format 1\n"
    test = "; RUN: echo a | FileCheck %s\n; CHECK: a\n" + lines("; CHECK-NXT: ret i32 #", count)
    return {"t.ll": test, "warpcheck.accepted": heading + lines('["t.ll","lint","; CHECK-NXT: ret i32 #"]', count)}


def defines(count: int) -> Files:
    return {"t.test": lines("DEFINE: %{d#} = word#", count) + lines("RUN: echo %{d#}", count)}


def lit_tests(count: int) -> Files:
    tests = {f"t{number}.test": "RUN: echo a\n" for number in range(count)}
    return {"lit.cfg.py": LIT_CONFIG, "warpcheck.toml": 'lit_config = "."\n', **tests}


CHECK = "check checks --input-file input"
WILDCARDS = "[[%*]] = add i32 [[%*]], #, !tag"
REGEXES = "%{{[a-z0-9]+}} = add i32 %{{[a-z0-9]+}}, #, !tag"
NAMES = "%a# = add i32 %b#, #, !tag"
CELL_ONLY = "run --filter-out validate"
COMPARE = "compare t.ll --axis side=a --axis side=b"

SHAPES = [
    Shape("dag-wildcards", 1000, partial(dag, WILDCARDS, "in order"), CHECK),
    Shape("dag-regexes", 1000, partial(dag, REGEXES, "in order"), CHECK),
    Shape("dag-any-names", 1000, partial(dag, NAMES, "in order"), CHECK + " --any-names"),
    Shape("dag-reversed", 1000, partial(dag, WILDCARDS, "reversed"), CHECK),
    Shape("dag-shuffled", 1000, partial(dag, WILDCARDS, "shuffled"), CHECK),
    Shape("dag-alike", 1000, partial(dag, "[[V#=%*]] = add i32 [[%*]]", "in order"), CHECK),
    Shape("lint-prefixes", 500, prefixes, "lint"),
    Shape("bless-cells", 100, unblessed_cells, "bless t.ll"),
    Shape("large-run-lines", 20, large_run_lines, "run"),
    Shape("large-distinct-lines", 20, large_distinct_run_lines, "run"),
    Shape("large-cells", 20, large_cells, "run"),
    Shape("large-tests", 20, large_tests, "run"),
    Shape("exports", 2000, exports, CELL_ONLY),
    Shape("budgets", 300, budgets, "run"),
    Shape("launches", 300, launches, "run"),
    Shape("launched-kernels", 100, launched_kernels, "run"),
    Shape("waivers", 1000, waivers, CELL_ONLY),
    Shape("axis-values", 500, axis_values, "run", status=1),
    Shape("named-cells", 500, named_cells, "run --list"),
    Shape("agreeing-cells", 200, agreeing_cells, "run"),
    Shape("failing-cells", 200, half_failing_cells, "run", status=1),
    Shape("compare-functions", 2000, functions, COMPARE + " --diff"),
    Shape("compare-lines", 2000, long_function, COMPARE + " --diff --html r.html", status=1),
    Shape("show", 20000, functions, "show t.ll"),
    Shape("bisect", 500, folded_functions, "bisect t.ll"),
    Shape("failing-tests", 500, failing_tests, "run -o r.json --xunit-xml-output r.xml --html r.html", status=1),
    Shape("accepted-lint", 2000, accepted_lines, "lint"),
    Shape("accepted-run", 2000, accepted_lines, "run"),
    Shape("defines", 200, defines, "run"),
    Shape("lit", 500, lit_tests, "lit -q ."),
    Shape("lit-config", 500, lit_tests, "run"),
]


def write_files(shape: Shape, size: int, folder: Path) -> None:
    for name, text in shape.make(size).items():
        (folder / name).write_text(text.replace("{folder}", str(folder)))


def measure(binary: Path, shape: Shape, size: int) -> tuple[float, float]:
    """The seconds of CPU time, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        # A child's peak starts from its parent's, so this process must stay small.
        writer = multiprocessing.Process(target=write_files, args=(shape, size, Path(scratch)))
        writer.start()
        writer.join()
        command = ["prlimit", f"--cpu={CPU_LIMIT_SECONDS}", str(binary), *shlex.split(shape.command)]
        arguments = Path(scratch, "arguments")
        if arguments.exists():
            command += arguments.read_text().split()
        environment = {**os.environ, "WARPCHECK_LLVM": "19", "WARPCHECK_DEVICE": "none"}
        child = subprocess.Popen(command, cwd=scratch, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != shape.status:
            log.seek(0)
            raise ChildProcessError(f"status {child.returncode} at size {size}:\n{log.read(700).decode()}")
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(binary: Path, shape: Shape) -> bool:
    """Prints the shape's row, and tells whether it is linear."""
    try:
        time, memory = measure(binary, shape, shape.size)
        large_time, large_memory = measure(binary, shape, 10 * shape.size)
    except ChildProcessError as error:
        print(f"{shape.name:20}{error}", flush=True)
        return False
    times = f"{time:9.3f}{large_time:9.3f}{large_time / time:7.1f}"
    memories = f"{memory:9.0f}{large_memory:9.0f}{large_memory / memory:7.1f}"
    print(f"{shape.name:20}{shape.size:7}{times}{memories}", flush=True)
    return large_time <= MOST_GROWTH * time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("shapes", nargs="*", help="the start of a shape's name; all by default")
    arguments = parser.parse_args()
    starts = tuple(arguments.shapes or [""])
    print(f"{'shape':20}{'n':>7}{'s at n':>9}{'at 10n':>9}{'ratio':>7}{'MB at n':>9}{'at 10n':>9}{'ratio':>7}")
    linear = [report(arguments.binary.resolve(), shape) for shape in SHAPES if shape.name.startswith(starts)]
    sys.exit(0 if all(linear) else 1)


if __name__ == "__main__":
    main()
