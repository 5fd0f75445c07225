#!/usr/bin/env python3
"""Runs a suite with and without forking, and compares every command's streams, status and files byte for byte.

    scripts/compare_forking.py SUITE --llvm 19

Arguments go to `warpcheck run`. Memory addresses, which backtraces and AST dumps print, are masked. A file that still
differs between two spawned runs is counted apart, as no fork can be blamed for it. Exits 1 on any other difference.
"""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

WARPCHECK = os.environ.get("WARPCHECK", "target/release/warpcheck")
REPEATS = 20
# It lists the kept files in the order in which tests ended.
LEDGER = ".warpcheck-repro"
ADDRESS = re.compile(rb"0x0*[57][0-9a-f]{11}\b")


def kept_files(folder: Path, flags: list[str]) -> dict[str, bytes]:
    """The digest of each file that a run keeps. The folder is the same each time, since outputs name it."""
    command = [WARPCHECK, "run", "--quiet", "--keep", str(folder), *flags, *sys.argv[1:]]
    if subprocess.run(command, capture_output=True, check=False).returncode not in (0, 1):
        sys.exit("warpcheck could not run the suite")
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER)
    return {
        str(path.relative_to(folder)): hashlib.sha256(ADDRESS.sub(b"", path.read_bytes())).digest() for path in files
    }


def differing(left: dict[str, bytes], right: dict[str, bytes]) -> set[str]:
    return {name for name in left.keys() | right.keys() if left.get(name) != right.get(name)}


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "kept")
        spawned, forked = kept_files(folder, ["--no-fork"]), kept_files(folder, [])
        commands = sum(len(path.read_text().splitlines()) for path in folder.rglob("statuses"))
        different = differing(spawned, forked)
        unsteady: set[str] = set()
        # Output that follows the address layout may have only two forms, so one more run is too few.
        for _ in range(REPEATS):
            if suspects := different - unsteady:
                files = {part for name in suspects for part in Path(name).parts[:-1] if "." in part}
                again = kept_files(folder, ["--no-fork", "--filter", "|".join(map(re.escape, files))])
                unsteady |= suspects & differing(spawned, again) & again.keys()
    for name in sorted(different):
        print(f"{'differs between spawned runs too' if name in unsteady else 'DIFFERS'}: {name}")
    print(
        f"{commands} commands, {len(spawned)} files: {len(different - unsteady)} differ, {len(unsteady)} never repeat"
    )
    return 1 if different - unsteady else 0


if __name__ == "__main__":
    sys.exit(main())
