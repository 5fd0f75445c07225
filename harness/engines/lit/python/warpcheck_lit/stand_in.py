"""Runs lit's own `main`, which reads the command line, finds the tests and reports, with warpcheck running them."""

from __future__ import annotations

import sys
from typing import Any

import lit.cl_arguments
import lit.main
import lit.run
import lit.util

from .configs import accept_external_shell
from .run import Run
from .tally import Tally

# lit's options that act on each command of a script, by the names that lit gives their values.
REFUSED = {
    "useValgrind": "--vg",
    "valgrindLeakCheck": "--vg-leak",
    "valgrindArgs": "--vg-arg",
    "update_tests": "--update-tests",
}


def main(binary: str) -> None:
    options = lit.cl_arguments.parse_args()
    for name, flag in REFUSED.items():
        if getattr(options, name, None):
            sys.stderr.write(f"error: warpcheck cannot honour {flag}; run lit itself for that\n")
            sys.exit(2)
    lit.cl_arguments.parse_args = lambda: options
    accept_external_shell()

    # lit needs psutil for a time limit. warpcheck does not, so that is asked only of a test that lit is to run.
    can_lit_kill = lit.util.killProcessAndChildrenIsSupported
    lit.util.killProcessAndChildrenIsSupported = lambda: (True, "")

    tally = Tally()
    lit.run.Run = lambda *arguments: Run(binary, options, tally, can_lit_kill, *arguments)
    print_results = lit.main.print_results

    def print_results_and_tally(*arguments: Any) -> None:
        print_results(*arguments)
        is_quiet = getattr(options, "quiet", False) or getattr(options, "terse_summary", False)
        if not is_quiet:
            tally.print()

    lit.main.print_results = print_results_and_tally
    lit.main.main()
