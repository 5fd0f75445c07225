"""Has nextest run a `harness = false` target in any folder, without building it again."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Prebuilt:
    binary: str
    # It runs the tests of the working folder, which needs an empty Cargo.toml.
    nextest: list[str]


def build(package: Path, arguments: list[str], scratch: Path) -> Prebuilt:
    """`arguments` tell cargo which one target to build. `scratch` must last as long as the result is used."""
    listing = ["cargo", "nextest", "list", *arguments, "--list-type", "binaries-only", "--message-format", "json"]
    binaries = subprocess.check_output(listing, cwd=package)
    (scratch / "binaries.json").write_bytes(binaries)
    metadata = subprocess.check_output(["cargo", "metadata", "--format-version=1", "--no-deps"], cwd=package)
    (scratch / "cargo.json").write_bytes(metadata)
    nextest = ["cargo-nextest", "nextest", "run", "--binaries-metadata", str(scratch / "binaries.json")]
    nextest += ["--cargo-metadata", str(scratch / "cargo.json"), "--workspace-remap", ".", "--no-fail-fast"]
    [target] = json.loads(binaries)["rust-binaries"].values()
    return Prebuilt(target["binary-path"], nextest)
