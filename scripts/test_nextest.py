#!/usr/bin/env python3
"""Tests, under a real nextest, the server that the tests of a run share.

Needs cargo-nextest, LLVM 19 and 22, the CUDA toolkit and lit. `scripts/test-delivery.sh` runs it.
"""

import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import prebuilt_nextest

CHECKOUT = Path(__file__).resolve().parent.parent
NEXTEST: list[str] = []
RESULT = re.compile(r"^ *(?:TRY \d+ )?([A-Z][-A-Z+ ]*?) \[.*warpcheck::suites (\S+)$", re.MULTILINE)
# A command's parent is the process that runs its test.
NOTES_RUNNER = "RUN: sh -c 'echo $PPID >> %S/../runners'\n"
HANGS = "RUN: sh -c 'echo $$ > %S/../pid.new && mv %S/../pid.new %S/../hanging && exec sleep 600'\n"
AWAITS_HANGING = "RUN: sh -c 'until test -e %S/../hanging; do sleep 0.02; done'\n"
AWAITS_ITS_END = "RUN: sh -c 'while kill -0 $(cat %S/../hanging); do sleep 0.02; done'\n"
MATRIX = "; MATRIX: nvptx arch=sm_70 opt=O2 pm=new\n; CHECK-PTX: {check}\ndefine void @f() {{\n  ret {value}\n}}\n"
SCRIPTS = 'experimental = ["setup-scripts", "wrapper-scripts"]\n'
ON_HEADERS = """// MATRIX: cuda arch=sm_80 opt=O2
// CHECK-PTX: , 10{check};
#include <cuda_fp16.h>
__global__ void k(int *x) {{ *x += 10{value}; }}
"""


def eventually(holds: Callable[[], bool]) -> bool:
    for _ in range(3000):
        if holds():
            return True
        time.sleep(0.02)
    return False


class SharedServer(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        (self.folder / "tmp").mkdir()
        self.write({"Cargo.toml": "", "suites/warpcheck.toml": ""})

    def tearDown(self) -> None:
        self.assertTrue(eventually(lambda: not self.processes()), "a process is left")
        self.assertEqual(list(self.folder.glob("tmp/warpcheck-??????")), [])

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            if text.startswith("#!"):
                path.chmod(0o755)

    def lines(self, name: str) -> list[str]:
        return (self.folder / name).read_text().splitlines()

    def processes(self) -> list[int]:
        """Those of this test, which all have its TMPDIR."""
        found = []
        for path in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"TMPDIR={self.folder}/".encode() in (path / "environ").read_bytes():
                    found.append(int(path.name))
        return found

    def start(self, *arguments: str, llvm: str = "19") -> subprocess.Popen[str]:
        variables = {"TMPDIR": f"{self.folder}/tmp", "WARPCHECK_LLVM": llvm, "WARPCHECK_DEVICE": "none"}
        return subprocess.Popen(
            [*NEXTEST, "--color=never", "--test-threads=3", "--final-status-level=none", *arguments],
            cwd=self.folder,
            env={**os.environ, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def finish(self, run: subprocess.Popen[str]) -> dict[str, str]:
        """The last result of each test."""
        self.said, _ = run.communicate(timeout=300)
        return {name: result for result, name in RESULT.findall(self.said)}

    def expect(self, results: dict[str, str], *arguments: str) -> None:
        self.assertEqual(self.finish(self.start(*arguments)), results, self.said)

    def await_hanging(self) -> None:
        self.assertTrue(eventually((self.folder / "hanging").exists))

    def use_llc(self, first_line: str) -> None:
        """The suite's llc runs `first_line` before it compiles a test."""
        real = subprocess.check_output(["llvm-config-19", "--bindir"], text=True).strip()
        script = f"""#!/bin/sh
            input=$(cat; echo .)
            case $input in *@f*) cd {self.folder}; {first_line};; esac
            printf %s "${{input%.}}" | {real}/llc "$@"
        """
        self.write({"llc": script, "suites/warpcheck.toml": f"tools.llc = '{self.folder}/llc'"})

    def test_one_process_runs_all_tests_and_each_gets_its_own_result(self) -> None:
        self.write({f"suites/{name}.test": NOTES_RUNNER for name in "abcd"})
        self.write({"suites/e.test": NOTES_RUNNER + "RUN: echo found | FileCheck %s\nCHECK: wanted\n"})
        self.write({"suites/f.test": "RUN: false\nXFAIL: *\n", "suites/g.test": "RUN: true\nXFAIL: *\n"})
        self.expect({f"{name}.test": "FAIL" if name in "eg" else "PASS" for name in "abcdefg"})
        self.assertIn("CHECK: wanted", self.said)
        self.assertEqual(len(set(self.lines("runners"))), 1)

    def test_runs_at_the_same_time_share_nothing(self) -> None:
        meets = "RUN: sh -c 'until test $(wc -l < %S/../runners) = 2; do sleep 0.02; done'\n"
        self.write({"suites/a.test": NOTES_RUNNER + meets})
        for run in [self.start(), self.start()]:
            self.assertEqual(self.finish(run), {"a.test": "PASS"}, self.said)
        self.assertEqual(len(set(self.lines("runners"))), 2)

    def test_nothing_is_left_when_nextest_is_killed(self) -> None:
        self.write({"suites/a.test": "RUN: sh -c 'setsid sleep 600 > /dev/null 2>&1 &'\n" + HANGS})
        run = self.start()
        self.await_hanging()
        run.kill()
        self.finish(run)

    def test_a_test_that_times_out_loses_its_commands_and_harms_no_other(self) -> None:
        limit = "[[profile.default.overrides]]\nfilter = 'test(=a.test)'\n"
        limit += "slow-timeout = { period = '3s', terminate-after = 1 }\n"
        self.write({".config/nextest.toml": limit, "suites/a.test": HANGS})
        self.write({"suites/b.test": AWAITS_HANGING + AWAITS_ITS_END})
        self.expect({"a.test": "TIMEOUT", "b.test": "PASS"})

    def test_a_step_takes_over_the_compile_of_a_cell_that_is_killed(self) -> None:
        limit = "[[profile.default.overrides]]\nfilter = 'not test(validate)'\n"
        limit += "slow-timeout = { period = '5s', terminate-after = 1 }\n"
        limit += "[[profile.default.scripts]]\nfilter = 'test(validate)'\nrun-wrapper = 'later'\n"
        limit += f"[scripts.wrapper.later]\ncommand = '{self.folder}/later'\n"
        # Each test must get the variables that the shell sets, or they would not share a server.
        limit += "[[profile.default.scripts]]\nfilter = 'all()'\nrun-wrapper = 'later'\n"
        later = '#!/bin/sh\ncase $* in *validate*) until test -e hanging; do sleep 0.02; done;; esac\nexec "$@"\n'
        self.write({".config/nextest.toml": SCRIPTS + limit, "later": later})
        self.write({"suites/a.ll": MATRIX.format(check="ret", value="void")})
        self.use_llc("echo $PPID >> runners; if mkdir hanging; then exec sleep 600; fi")
        self.expect({"a.ll::llvm19-new-sm_70-O2": "TIMEOUT", "a.ll::llvm19-new-sm_70-O2::validate": "PASS"})
        self.assertEqual(len(set(self.lines("runners"))), 1)

    def test_a_server_that_dies_fails_its_test_and_is_replaced(self) -> None:
        self.write({"suites/a.test": NOTES_RUNNER + HANGS, "suites/b.test": NOTES_RUNNER})
        run = self.start("--no-capture")
        self.await_hanging()
        os.kill(int(self.lines("runners")[0]), signal.SIGKILL)
        self.assertEqual(self.finish(run), {"a.test": "FAIL", "b.test": "PASS"}, self.said)
        self.assertIn("a.test has no result", self.said)

    def test_steps_share_a_compile_and_each_reports_its_failure(self) -> None:
        self.write({"suites/a.ll": MATRIX.format(check="absent", value="void")})
        self.write({"suites/b.ll": MATRIX.format(check="ret", value="nonsense")})
        self.use_llc("echo >> compiles")
        results = {"a.ll::{}": "FAIL", "a.ll::{}::validate": "PASS", "b.ll::{}": "FAIL", "b.ll::{}::validate": "FAIL"}
        self.expect({name.format("llvm19-new-sm_70-O2"): result for name, result in results.items()})
        self.assertNotIn("skipped, which", self.said)
        self.assertEqual(len(self.lines("compiles")), 1)

    def test_cells_share_precompiled_headers_and_keep_their_verdicts(self) -> None:
        config = f"[environment]\nCC_PRINT_HEADERS = '1'\nCC_PRINT_HEADERS_FILE = '{self.folder}/parsed'"
        self.write({"suites/warpcheck.toml": config})
        results = {}
        for number in range(16):
            is_right = number != 15
            self.write({f"suites/k{number:02}.cu": ON_HEADERS.format(check=number if is_right else 99, value=number)})
            results[f"k{number:02}.cu::llvm22-new-sm_80-O2"] = "PASS" if is_right else "FAIL"
        run = self.start("-E", "not test(validate)", llvm="22")
        self.assertEqual(self.finish(run), results, self.said)
        self.assertLess(sum(line.endswith("/cuda_fp16.h") for line in self.lines("parsed")), len(results))

    def test_a_retry_compiles_again(self) -> None:
        self.write({"suites/a.ll": MATRIX.format(check="ret", value="void")})
        self.use_llc("if mkdir tried; then exit 1; fi")
        self.expect({"a.ll::llvm19-new-sm_70-O2": "PASS"}, "--retries=1", "-E", "not test(validate)")
        self.assertIn("TRY 2 PASS", self.said)

    def test_a_test_sees_its_own_variables(self) -> None:
        setup = "[scripts.setup.one]\ncommand = ['sh', '-c', 'echo GIVEN=yes >> $NEXTEST_ENV']\n"
        setup += "[[profile.default.scripts]]\nfilter = 'test(=b.test)'\nsetup = 'one'\n"
        self.write({".config/nextest.toml": SCRIPTS + setup, "suites/warpcheck.toml": "pass_environment = ['GIVEN']"})
        self.write({"suites/own/warpcheck.toml": "pass_environment = ['NEXTEST_TEST_NAME']"})
        tests = {"a.test": "-z $GIVEN", "b.test": "$GIVEN = yes", "c.test": "-z $GIVEN"}
        tests |= {name: f"$NEXTEST_TEST_NAME = {name}" for name in ["own/d.test", "own/e.test"]}
        self.write({f"suites/{name}": f"RUN: sh -c 'test {holds}'\n" for name, holds in tests.items()})
        self.expect(dict.fromkeys(tests, "PASS"))

    def test_a_wrapper_that_stays_keeps_its_test(self) -> None:
        wrapper = f"[scripts.wrapper.stays]\ncommand = '{self.folder}/stays'\n"
        wrapper += "[[profile.default.scripts]]\nfilter = 'all()'\nrun-wrapper = 'stays'\n"
        self.write({".config/nextest.toml": SCRIPTS + wrapper, "stays": '#!/bin/sh\n"$@" & echo $! >> tests; wait $!'})
        self.write({"suites/a.test": NOTES_RUNNER, "suites/b.test": NOTES_RUNNER})
        self.expect({"a.test": "PASS", "b.test": "PASS"})
        self.assertEqual(set(self.lines("runners")), set(self.lines("tests")))

    def test_a_group_limits_how_many_tests_run_at_once(self) -> None:
        alone = "RUN: sh -c 'cd %S/.. && mkdir lock && sleep 0.2 && rmdir lock'\n"
        self.write({f"suites/{name}.test": alone for name in "abc"})
        self.write({"suites/warpcheck.toml": "parallelism_groups.gpu = 1\nparallelism_group = 'gpu'"})
        self.expect({f"{name}.test": "PASS" for name in "abc"})

    def test_a_lit_config_is_not_loaded_for_each_test(self) -> None:
        config = "import lit.formats\nconfig.name = 'x'\nconfig.test_format = lit.formats.ShTest()\n"
        config += f"config.suffixes = ['.test']\nprint(file=open('{self.folder}/loads', 'a'), flush=True)\n"
        self.write({"suites/lit.cfg.py": config, "suites/warpcheck.toml": "lit_config = '.'"})
        self.write({f"suites/{name}.test": "RUN: true\n" for name in "abcde"})
        self.expect({f"{name}.test": "PASS" for name in "abcde"})
        # nextest lists the tests twice.
        self.assertEqual(len(self.lines("loads")), 3)

    def test_a_suite_that_breaks_after_the_listing_fails_with_the_cause(self) -> None:
        setup = "[scripts.setup.one]\ncommand = ['sh', '-c', 'echo nonsense = 1 > suites/warpcheck.toml']\n"
        setup += "[[profile.default.scripts]]\nfilter = 'all()'\nsetup = 'one'\n"
        self.write({".config/nextest.toml": SCRIPTS + setup, "suites/a.test": "RUN: true\n"})
        self.expect({"a.test": "FAIL"})
        self.assertIn("nonsense", self.said)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        NEXTEST += prebuilt_nextest.build(CHECKOUT, ["--locked", "--test", "suites"], Path(scratch)).nextest
        unittest.main()
