"""Lists a suite's tests with their configs, for `lit_config` in a warpcheck.toml."""

from __future__ import annotations

import inspect
import os
import sys
from pathlib import Path
from typing import Any

import lit.discovery
import lit.LitConfig
import lit.Test
import lit.util

from .configs import Configs, Json, accept_external_shell


def answer(config_path: str, params: dict[str, str], paths: list[str]) -> Json:
    """`paths` are files and folders of the source tree. Those that are not the suite's give no tests."""
    accept_external_shell()
    # warpcheck keeps the time limits itself.
    lit.util.killProcessAndChildrenIsSupported = lambda: (True, "")
    lit_config = new_lit_config(params)
    suites: dict[str, Any] = {}
    suite, _ = lit.discovery.getTestSuite(config_path, lit_config, suites)
    if suite is None:
        sys.exit(f"there is no lit.site.cfg.py or lit.cfg.py in or above {config_path}")
    source_root = Path(suite.source_root).resolve()
    locals_: dict[Any, Any] = {}
    configs = Configs(lit_config)
    tests = []
    for path in paths:
        inside = place_in(source_root, Path(path))
        if inside is None:
            continue
        owner, inside = innermost_suite(suite, inside, lit_config, suites)
        for test in tests_at(owner, inside, lit_config, suites, locals_):
            # A substitution may name a file there, and lit would have made the folder.
            os.makedirs(test.suite.exec_root, exist_ok=True)
            within = os.path.relpath(test.getSourcePath(), test.suite.source_root)
            source = Path(test.suite.source_root).resolve() / within
            tests.append({"path": str(source), "config": configs.number_of(test)})
    if lit_config.numErrors:
        sys.exit(2)
    return {"source_root": str(source_root), "configs": configs.described, "tests": tests}


def new_lit_config(params: dict[str, str]) -> Any:
    """The constructor's parameters differ between versions of lit."""
    known = {"progname": "lit", "path": [], "valgrindArgs": [], "params": params, "diagnostic_level": "warning"}
    parameters = inspect.signature(lit.LitConfig.LitConfig).parameters.values()
    required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    return lit.LitConfig.LitConfig(**{name: known.get(name, False) for name in required})


def place_in(source_root: Path, path: Path) -> tuple[str, ...] | None:
    if source_root in path.parents:
        return path.relative_to(source_root).parts
    if path == source_root or path in source_root.parents:
        return ()
    return None


def innermost_suite(suite: Any, inside: tuple[str, ...], lit_config: Any, suites: Any) -> tuple[Any, tuple[str, ...]]:
    """A folder on the way may start a suite of its own, with its site config in the build tree."""
    for length in range(len(inside), 0, -1):
        for folder in (suite.getExecPath(inside[:length]), suite.getSourcePath(inside[:length])):
            if lit.discovery.dirContainsTestSuite(folder, lit_config):
                nested, _ = lit.discovery.getTestSuite(folder, lit_config, suites)
                return nested, inside[length:]
    return suite, inside


def tests_at(suite: Any, inside: tuple[str, ...], lit_config: Any, suites: Any, locals_: Any) -> list[Any]:
    """A file that is asked for by name is a test, whatever its suffix."""
    if not os.path.isdir(suite.getSourcePath(inside)):
        config = lit.discovery.getLocalConfig(suite, inside[:-1], lit_config, locals_)
        return [lit.Test.Test(suite, inside, config)]
    known = {"litConfig": lit_config, "testSuiteCache": suites, "localConfigCache": locals_}
    # lit 15 and 16 also ask whether to check for tests that are run indirectly.
    parameters = list(inspect.signature(lit.discovery.getTestsInSuite).parameters)[2:]
    return list(lit.discovery.getTestsInSuite(suite, inside, *(known.get(name, False) for name in parameters)))
