"""Runs kernels through the CUDA driver."""

import ctypes
import subprocess
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_uint64, c_void_p

from .assembler import Batch
from .form import SLOT, Form

BUFFER_SIZE = 1 << 20


def describe() -> str:
    command = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    name, driver = subprocess.check_output(command, text=True).strip().split(", ")
    return f"{name}, driver {driver}"


class Device:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context = c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.input = c_uint64()
        self.output = c_uint64()
        self.call("cuMemAlloc_v2", byref(self.input), c_size_t(BUFFER_SIZE))
        self.call("cuMemAlloc_v2", byref(self.output), c_size_t(BUFFER_SIZE))

    def call(self, function: str, *arguments: object) -> None:
        status = getattr(self.driver, function)(*arguments)
        if status != 0:
            raise RuntimeError(f"{function} failed with error {status}")

    def launch(self, kernel: c_void_p, form: Form) -> bytes:
        size = form.threads * len(form.results) * SLOT
        output = ctypes.create_string_buffer(size)
        parameters = (c_void_p * 2)(ctypes.addressof(self.input), ctypes.addressof(self.output))
        self.call("cuMemcpyHtoD_v2", self.input, form.input, c_size_t(len(form.input)))
        self.call("cuMemsetD8_v2", self.output, 0, c_size_t(size))
        self.call("cuLaunchKernel", kernel, 1, 1, 1, form.threads, 1, 1, 0, None, parameters, None)
        self.call("cuMemcpyDtoH_v2", output, self.output, c_size_t(size))
        return output.raw

    def run(self, batch: Batch) -> Iterator[tuple[Form, bytes]]:
        """Each form, with its output."""
        module = c_void_p()
        self.call("cuModuleLoadData", byref(module), batch.cubin)
        for index, form in enumerate(batch.forms):
            kernel = c_void_p()
            self.call("cuModuleGetFunction", byref(kernel), module, f"k{index}".encode())
            try:
                output = self.launch(kernel, form)
            except RuntimeError as error:
                raise RuntimeError(f"{form.name}: {error}") from error
            yield form, output
        self.call("cuModuleUnload", module)
