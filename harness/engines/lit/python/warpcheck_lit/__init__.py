"""The part of warpcheck that runs in Python, beside lit's own package.

    python BINARY ARGUMENT...                   stands in for lit
    python ARCHIVE.zip lit BINARY ARGUMENT...   the same
    python ARCHIVE.zip list RESULT_FILE         lists the tests that standard input asks for, with their configs

It must load in Python 3.8, the oldest that LLVM supports.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from . import locate
from .imports import quick_imports


def main() -> None:
    started_as, *arguments = sys.argv
    if not started_as.endswith(".zip"):
        stand_in_for_lit(started_as, arguments)
    elif arguments[0] == "lit":
        stand_in_for_lit(arguments[1], arguments[2:])
    else:
        list_tests(Path(arguments[1]))


def stand_in_for_lit(binary: str, arguments: list[str]) -> None:
    locate.make_lit_importable([word for word in arguments if os.path.exists(word)])
    with quick_imports():
        from . import stand_in

    sys.argv = [binary, *arguments]
    stand_in.main(os.path.abspath(binary))


def list_tests(result_file: Path) -> None:
    question = json.load(sys.stdin)
    locate.make_lit_importable([question["config"]])
    with quick_imports():
        from . import listing

    answer = listing.answer(question["config"], question["params"], question["paths"])
    result_file.write_text(json.dumps(answer))
