"""Assembles many forms to a call of ptxas, and drops those that it refuses."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .form import HEADER, Form


@dataclass(frozen=True)
class Batch:
    """In the cubin, the kernel of forms[N] is named kN. Refusals give ptxas's reason by the form's name."""

    forms: Sequence[Form]
    cubin: bytes
    refusals: dict[str, str]


def run_ptxas(forms: Sequence[Form]) -> tuple[bytes | None, str]:
    """The cubin, if there is one, and the diagnostics."""
    kernels = [form.kernel.replace(".entry k(", f".entry k{index}(") for index, form in enumerate(forms)]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "forms.ptx")
        cubin = Path(folder, "forms.cubin")
        source.write_text(HEADER + "".join(kernels))
        command = ["ptxas", "-arch=sm_90", str(source), "-o", str(cubin)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        return cubin.read_bytes() if result.returncode == 0 else None, result.stderr


def assemble(forms: Sequence[Form]) -> Batch:
    refusals: dict[str, str] = {}
    while True:
        cubin, diagnostics = run_ptxas(forms)
        if cubin is not None:
            return Batch(forms, cubin, refusals)
        errors = re.findall(r"line (\d+); error\s*: (.*)", diagnostics)
        if not errors:
            raise RuntimeError(f"ptxas failed on the forms from {forms[0].name}: {diagnostics}")
        owners = [form.name for form in forms for _ in form.kernel.splitlines()]
        first_line = HEADER.count("\n") + 1
        for line, reason in errors:
            refusals[owners[int(line) - first_line]] = reason
        forms = [form for form in forms if form.name not in refusals]
