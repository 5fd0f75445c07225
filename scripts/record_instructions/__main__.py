"""Records every form on the GPU. With no file, only counts the forms that ptxas accepts, which needs no GPU."""

import argparse
import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import approximate, comparison, conversion, floating, integer, matrix, memory, video, warp
from .assembler import Batch, assemble
from .device import Device, describe
from .form import HEADER

FAMILIES = {
    "integer": integer.forms,
    "comparison": comparison.forms,
    "floating": floating.forms,
    "conversion": conversion.forms,
    "video": video.forms,
    "memory": memory.forms,
    "warp": warp.forms,
    "matrix": matrix.forms,
    "approximate": approximate.forms,
}
BATCH_SIZE = 64


def assemble_all(show_refusals: bool) -> list[Batch]:
    batches = []
    for family, generate in FAMILIES.items():
        forms = list({form.name: form for form in generate()}.values())
        groups = [forms[start : start + BATCH_SIZE] for start in range(0, len(forms), BATCH_SIZE)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            assembled = list(pool.map(assemble, groups))
        refusals = {name: reason for batch in assembled for name, reason in batch.refusals.items()}
        print(f"{family}: {len(forms) - len(refusals)} forms, and {len(refusals)} that ptxas refuses", flush=True)
        if show_refusals:
            for name, reason in refusals.items():
                print(f"    {name}: {reason}")
        batches += assembled
    return batches


def record(batches: list[Batch]) -> dict[str, object]:
    device = Device()
    inputs: dict[bytes, int] = {}
    records = []
    for batch in batches:
        for form, output in device.run(batch):
            fields: dict[str, object] = {
                "name": form.name,
                "ptx": HEADER + form.kernel,
                "input": inputs.setdefault(form.input, len(inputs)),
                "threads": form.threads,
                "results": form.results,
                "output": output.hex(),
            }
            if form.tolerance is not None:
                fields["tolerance"] = dict(zip(("ulp", "abs"), form.tolerance))
            records.append(fields)
    return {"device": describe(), "inputs": [data.hex() for data in inputs], "forms": records}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="the gzipped JSON to write")
    parser.add_argument("--refusals", action="store_true", help="list the forms that ptxas refuses, and why")
    arguments = parser.parse_args()
    batches = assemble_all(arguments.refusals)
    if arguments.file is not None:
        text = json.dumps(record(batches), separators=(",", ":"))
        arguments.file.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
