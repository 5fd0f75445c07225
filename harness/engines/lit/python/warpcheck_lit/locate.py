"""Finds lit's package. A source tree's own comes before an installed one, since its configs were written for it."""

from __future__ import annotations

import importlib.machinery
import os
import re
import stat
import sys
from pathlib import Path
from typing import Iterator

VERSIONS = range(15, 24)

# How CMake's files name LLVM's source folder, and a folder of its build or installation.
SOURCE_IN_SITE_CONFIG = re.compile(r'^config\.llvm_src_root *= *(?:path\()?r?"([^"]+)"', re.MULTILINE)
SOURCE_IN_CACHE = re.compile(r"^LLVM_(?:MAIN_SRC|SOURCE)_DIR:\w+=(.+)$", re.MULTILINE)
PACKAGE_IN_CACHE = re.compile(r"^LLVM_DIR:\w+=(.+)$", re.MULTILINE)


def make_lit_importable(test_paths: list[str]) -> None:
    """Exits if there is no lit of a version that warpcheck knows."""
    folders = ancestors_of(test_paths)
    refused = []
    for candidate in candidates(folders):
        version = version_in(candidate)
        if version in VERSIONS:
            use(candidate)
            return
        if version is not None:
            refused.append(f"  the one in {candidate} is lit {version}\n")
    sys.stderr.write(f"error: found no Python package of lit {VERSIONS[0]} to {VERSIONS[-1]} to load the configs\n")
    sys.stderr.writelines(refused)
    sys.stderr.write("  run `pip install lit`, or put LLVM's utils/lit on PYTHONPATH\n")
    sys.exit(2)


def ancestors_of(test_paths: list[str]) -> list[Path]:
    folders: dict[Path, None] = {}
    for given in test_paths:
        path = Path(os.path.abspath(given))
        folders.update(dict.fromkeys([path, *path.parents]))
    # A folder that anyone may write to, such as /tmp, must not bring in code.
    return [folder for folder in folders if folder.is_dir() and not folder.stat().st_mode & stat.S_IWOTH]


def candidates(folders: list[Path]) -> Iterator[Path]:
    """Folders that may hold the package, the best first."""
    yield from (Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry)
    for folder in folders:
        yield from (source / "utils/lit" for source in source_trees(folder))
    yield from (Path(entry) for entry in sys.path)
    for entry in os.get_exec_path():
        program = Path(entry, "lit")
        if program.exists():
            yield from in_prefix(program.resolve().parent.parent)
    for folder in folders:
        for package in named_in(folder / "CMakeCache.txt", PACKAGE_IN_CACHE):
            yield from in_prefix((package / "../../..").resolve())
    for prefix in sorted(Path("/usr/lib").glob("llvm-[0-9][0-9]"), reverse=True):
        yield from in_prefix(prefix)


def source_trees(folder: Path) -> Iterator[Path]:
    yield from named_in(folder / "lit.site.cfg.py", SOURCE_IN_SITE_CONFIG)
    yield from named_in(folder / "CMakeCache.txt", SOURCE_IN_CACHE)
    yield folder
    yield folder / "llvm"


def in_prefix(prefix: Path) -> Iterator[Path]:
    yield from prefix.glob("lib/python3*/site-packages")
    yield prefix / "utils/lit"
    yield prefix / "build/utils/lit"


def named_in(file: Path, pattern: re.Pattern[str]) -> list[Path]:
    try:
        text = file.read_text(errors="replace")
    except OSError:
        return []
    return [file.parent / name for name in pattern.findall(text)]


def version_in(folder: Path) -> int | None:
    try:
        text = (folder / "lit/__init__.py").read_text(errors="replace")
    except OSError:
        return None
    found = re.search(r"__versioninfo__ = \((\d+)", text)
    return int(found[1]) if found else None


def use(folder: Path) -> None:
    """Makes `import lit` find this package, and leaves every other import as it is."""

    class Finder:
        @staticmethod
        def find_spec(name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
            if name != "lit":
                return None
            return importlib.machinery.PathFinder.find_spec(name, [str(folder.resolve())])

    sys.meta_path.insert(0, Finder)
    # lit imports psutil, which is beside it in an environment of its own.
    sys.path.append(str(folder))
