"""Asks lit to load the configs in and under a folder, and writes what they say as JSON.

`warpcheck import-lit` runs this as `python3 - FOLDER RESULT_FILE [NAME=VALUE...]`.
"""

from __future__ import annotations

import inspect
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import lit.discovery
import lit.formats
import lit.LitConfig

Table = dict[str, Any]

# warpcheck has these in process, and a path to LLVM's would go round them.
BUILT_IN = {"FileCheck", "not", "count", "split-file"}
PROBED = re.compile(r".*-registered-target|asserts")
CLANG_HEADERS = re.compile(r"/\S*/lib\d*/clang/[\d.]+/include\b")


def new_lit_config(params: dict[str, str]) -> Any:
    """The constructor's parameters differ between versions of lit."""
    known = {"progname": "lit", "path": [], "valgrindArgs": [], "params": params, "diagnostic_level": "warning"}
    parameters = inspect.signature(lit.LitConfig.LitConfig).parameters.values()
    required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    return lit.LitConfig.LitConfig(**{name: known.get(name, False) for name in required})


def own_path(config: Any) -> list[str]:
    """The folders that the config adds to PATH."""
    inherited = os.environ.get("PATH", "").split(os.pathsep)
    folders = config.environment.get("PATH", "").split(os.pathsep)
    if folders[len(folders) - len(inherited) :] == inherited:
        return [folder for folder in folders[: len(folders) - len(inherited)] if folder]
    return [folder for folder in folders if folder and folder not in inherited]


def llvm_folder(config: Any) -> str | None:
    folders = [getattr(config, "llvm_tools_dir", ""), *own_path(config)]
    tools = ("clang", "llc", "opt")
    return next((it for it in folders if it and any(Path(it, tool).is_file() for tool in tools)), None)


def is_beside(folder: str, bindir: str) -> bool:
    return Path(folder).resolve().parent == Path(bindir).resolve().parent


def portable(text: str, folder: Path, llvm: str | None) -> str:
    """Lets the text follow the suite when it moves, and the toolchain that --llvm names."""
    text = text.replace("${", "$${")
    if llvm:
        text = CLANG_HEADERS.sub("${clang-include}", text).replace(llvm.rstrip("/") + "/", "${llvm-bin}/")
    return re.sub(re.escape(str(folder)) + r"(?![\w.-])", "${folder}", text)


def substitutions(config: Any, folder: Path, llvm: str | None) -> list[list[str]]:
    pairs = []
    for pattern, replacement in [*getattr(config.test_format, "extra_substitutions", []), *config.substitutions]:
        text = str(replacement)
        program = Path(text.lstrip("| "))
        if program.is_absolute() and program.name in BUILT_IN:
            if "%" not in pattern:
                continue
            text = program.name
        text = portable(text, folder, llvm)
        if not isinstance(replacement, str):
            text = re.sub(r"\\g?<?(\d)>?", r"${\1}", text)
        pairs.append([pattern, text])
    return pairs


def table(config: Any, folder: Path, warnings: list[str]) -> Table:
    llvm = llvm_folder(config)
    # A variable that is only passed on stays out of the file, since it may be a secret.
    passed = {name for name, value in config.environment.items() if os.environ.get(name) == value}
    environment = {name: portable(value, folder, None) for name, value in config.environment.items()}
    added = [portable(it, folder, None) for it in own_path(config) if it != llvm]
    environment["PATH"] = os.pathsep.join([*added, "${env:PATH}"])
    if llvm and "LD_LIBRARY_PATH" in environment:
        # The imported toolchain's libraries must not be loaded into another that --llvm names.
        libraries = [it for it in environment.pop("LD_LIBRARY_PATH").split(os.pathsep) if not is_beside(it, llvm)]
        environment.update({"LD_LIBRARY_PATH": os.pathsep.join(libraries)} if libraries else {})
    is_shell_test = type(config.test_format) is lit.formats.ShTest
    lost = {
        "its test format, which is not lit's ShTest": config.test_format and not is_shell_test,
        "preamble_commands": getattr(config.test_format, "preamble_commands", None),
        "limit_to_features": config.limit_to_features,
        "parallelism_group": config.parallelism_group,
    }
    warnings += [f"{folder}: warpcheck has nothing for {what}" for what, is_used in lost.items() if is_used]
    # Tests that would run in another way than under lit are skipped, never passed.
    runs_otherwise = any(list(lost.values())[:2])
    settings = {
        "llvm": [llvm] if llvm else None,
        "suffixes": sorted(config.suffixes),
        "excludes": sorted({*config.excludes, "Output"}),
        "features": sorted(it for it in config.available_features if not (llvm and PROBED.fullmatch(it))),
        "unsupported": "true" if config.unsupported or runs_otherwise else None,
        "pipefail": bool(config.pipefail),
        "shell": "bash" if getattr(config.test_format, "execute_external", False) else "lit",
        "timeout": getattr(config, "maxIndividualTestTime", None) or None,
        "retries": getattr(config, "test_retry_attempts", None),
        "recursion_limit": getattr(config, "recursiveExpansionLimit", None),
        "substitutions": substitutions(config, folder, llvm),
        "pass_environment": sorted(passed - {"PATH"}),
        "environment": {name: value for name, value in environment.items() if name not in passed or name == "PATH"},
    }
    return {key: value for key, value in settings.items() if value is not None}


def difference(outer: Table, inner: Table) -> Table | None:
    """What a folder adds to the one above it, or None where it also takes something away."""
    changed = {key: value for key, value in inner.items() if outer.get(key) != value}
    keeps_all = all(set(outer[key]) <= set(inner[key]) for key in ("features", "environment", "pass_environment"))
    if "substitutions" in changed or not keeps_all or set(outer) - set(inner):
        return None
    if "features" in changed:
        changed["features"] = sorted(set(inner["features"]) - set(outer["features"]))
    return changed


class Importer:
    def __init__(self, params: dict[str, str]) -> None:
        self.lit_config = new_lit_config(params)
        self.suites: dict[str, Any] = {}
        self.locals: dict[Any, Any] = {}
        self.files: dict[str, Table] = {}
        self.warnings: list[str] = []

    def visit_suite(self, path: Path) -> None:
        suite, inside = lit.discovery.getTestSuite(str(path), self.lit_config, self.suites)
        if suite is None:
            sys.exit(f"found no lit.cfg.py in or above {path}")
        self.visit(suite, inside, None)

    def visit(self, suite: Any, inside: tuple[str, ...], outer: Any) -> None:
        folder = Path(suite.getSourcePath(inside))
        config = lit.discovery.getLocalConfig(suite, inside, self.lit_config, self.locals)
        if config is not outer:
            whole = table(config, folder, self.warnings)
            added = difference(table(outer, folder, []), whole) if outer else None
            self.files[str(folder)] = {"inherit": False, **whole} if added is None else added
        for child in sorted(folder.iterdir()):
            if child.is_symlink() or not child.is_dir() or child.name in {"Output", ".git", *config.excludes}:
                continue
            places = (suite.getExecPath((*inside, child.name)), str(child))
            nested = next((it for it in places if lit.discovery.dirContainsTestSuite(it, self.lit_config)), None)
            if nested is None:
                self.visit(suite, (*inside, child.name), config)
                continue
            try:
                self.visit_suite(Path(nested))
            except SystemExit:
                self.warnings.append(f"{child}: lit cannot load this suite, so it is marked unsupported")
                self.files[str(child)] = {"unsupported": "true"}


def load(folder: str, params: list[str]) -> Importer:
    importer = Importer({name: value for name, _, value in (param.partition("=") for param in params)})
    importer.visit_suite(Path(folder).resolve())
    return importer


def load_with_internal_shell(folder: str, params: list[str]) -> Importer:
    """Since 23, lit refuses a config that asks for bash, as LLVM's own older ones do unless told otherwise."""
    refuses_bash = "force_execute_external" in inspect.signature(lit.formats.ShTest).parameters
    if not refuses_bash or "LIT_USE_INTERNAL_SHELL" in os.environ:
        return load(folder, params)
    os.environ["LIT_USE_INTERNAL_SHELL"] = "1"
    try:
        return load(folder, params)
    except SystemExit as stop:
        if "execute_external" not in str(stop.__context__):
            raise
    # MLIR 19 reads the variable the wrong way round, and has the internal shell without it.
    del os.environ["LIT_USE_INTERNAL_SHELL"]
    return load(folder, params)


def main() -> None:
    folder, result_file, *params = sys.argv[1:]
    importer = load_with_internal_shell(folder, params)
    Path(result_file).write_text(json.dumps({"files": importer.files, "warnings": importer.warnings}))


main()
