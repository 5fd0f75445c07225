"""Describes the configs that lit has loaded, as `engines/lit/config.rs` reads them."""

from __future__ import annotations

import inspect
import json
import os
import re
from typing import Any, Dict

import lit
import lit.formats
import lit.TestRunner

Json = Dict[str, Any]

VERSION: int = lit.__versioninfo__[0]

# Both came in the course of a release, so the version does not tell.
NOT_MINDS_CRASH = "proc_not_fail_if_crash" in lit.TestRunner._executeShCmd.__code__.co_varnames
NAMES_THE_TEST = "LIT_CURRENT_TESTCASE" in lit.TestRunner.executeScriptInternal.__code__.co_consts

# To tell whether a config has replaced a part of lit.
RUNNER_AS_SHIPPED = {name: value for name, value in vars(lit.TestRunner).items() if inspect.isfunction(value)}
EXECUTE_AS_SHIPPED = lit.formats.ShTest.execute


class Configs:
    """Numbers the configs of a run's tests. Tests that share a config and a parallelism group share a number."""

    def __init__(self, lit_config: Any) -> None:
        self.lit_config = lit_config
        self.described: list[Json] = []
        self.numbers: dict[tuple[int, str | None], int] = {}

    def number_of(self, test: Any) -> int:
        group = test.config.parallelism_group
        if callable(group):
            group = group(test)
        key = (id(test.config), group)
        if key not in self.numbers:
            self.numbers[key] = len(self.described)
            self.described.append(self.describe(test.config, group))
        return self.numbers[key]

    def describe(self, config: Any, group: str | None) -> Json:
        limit = self.lit_config.parallelism_groups.get(group)
        common = {"group": None if limit is None else {"name": str(group), "limit": limit}}
        try:
            described = {**common, "shell_tests": self.describe_shell_tests(config)}
            json.dumps(described, ensure_ascii=False).encode()
        except (TypeError, ValueError) as error:
            return {**common, "only_for_lit": str(error)}
        return described

    def describe_shell_tests(self, config: Any) -> Json:
        """Raises a TypeError or a ValueError, with the reason, if warpcheck would not run them as lit does."""
        test_format = config.test_format
        if getattr(type(test_format), "execute", None) is not EXECUTE_AS_SHIPPED or "execute" in vars(test_format):
            raise ValueError(f"its format is {type(test_format).__name__}")
        if any(getattr(lit.TestRunner, name) is not shipped for name, shipped in RUNNER_AS_SHIPPED.items()):
            raise ValueError("a config has changed how lit runs scripts")
        substitutions = [*test_format.extra_substitutions, *config.substitutions]
        return {
            "not_minds_crash": NOT_MINDS_CRASH,
            "names_the_test": NAMES_THE_TEST,
            "is_unsupported": bool(config.unsupported),
            "features": sorted(feature for feature in config.available_features if isinstance(feature, str)),
            "limit_to_features": sorted(config.limit_to_features or []),
            "substitutions": [[text(pattern), replacement_of(value)] for pattern, value in substitutions],
            "recursion_limit": config.recursiveExpansionLimit,
            "preamble": [text(command) for command in test_format.preamble_commands],
            "environment": {text(name): text(os.fspath(value)) for name, value in config.environment.items()},
            "uses_bash": bool(test_format.execute_external),
            "pipefail": bool(config.pipefail),
            "retries": int(getattr(config, "test_retry_attempts", 0) or 0),
            "timeout": int(timeout_of(config, self.lit_config)),
            "never_fork": [text(name) for name in getattr(config, "never_fork", [])],
        }


def timeout_of(config: Any, lit_config: Any) -> int:
    """lit 23 moved it from the run to the config."""
    holder = config if VERSION >= 23 else lit_config
    return holder.maxIndividualTestTime or 0


def text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"its config has {value!r} where text belongs")
    return value


def replacement_of(value: object) -> str:
    """A reference to a group is spelt `${1}`."""
    if type(value).__name__ != "SubstituteCaptures":
        return text(value)
    spelt = re.sub(r"\\(?:([1-9])(?!\d)|g<([1-9])>)", r"${\1\2}", str(value))
    if "\\" in spelt:
        raise ValueError(f"its config has an escape in the substitution `{value}`")
    return spelt


def accept_external_shell() -> None:
    """lit 23 refuses a config that asks for bash, as those of older LLVMs do, unless the config insists."""
    if VERSION < 23:
        return
    initialise = lit.formats.ShTest.__init__

    def insisting(*arguments: Any, **named: Any) -> None:
        call = inspect.signature(initialise).bind(*arguments, **named)
        call.arguments["force_execute_external"] = True
        initialise(*call.args, **call.kwargs)

    lit.formats.ShTest.__init__ = insisting
