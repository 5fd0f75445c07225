"""Records what an NVIDIA GPU computes for each PTX instruction form, for the emulator's tests to replay.

Run from the repository's root, with ptxas on the PATH and a GPU of sm_90:

    python3 -m scripts.record_instructions tests/emulator/instructions.json.gz

The file is gzipped JSON, with bytes in hexadecimal:

    {"device": NAME, "inputs": [BYTES], "forms": [{"name", "ptx", "input", "threads", "results", "output"}]}

A form's module has one kernel, `k(in, out)`, which runs as one block. `out` starts as zeros, and gives each thread
an 8-byte little-endian slot for each entry of "results". An entry is "bits", or a float type, in whose elements any
NaN matches any NaN. An approximate form also has "tolerance": an element may differ by "ulp" or by "abs".
"""
