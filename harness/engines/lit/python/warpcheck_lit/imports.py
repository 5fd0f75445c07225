"""Shortens the loading of lit's package, during which no test can run."""

import contextlib
import gc
import sys
import types
from typing import Iterator


@contextlib.contextmanager
def quick_imports() -> Iterator[None]:
    """A third of that time goes into two modules that lit loads and never calls. A config gets the real ones."""
    unittest = types.ModuleType("unittest")
    vars(unittest)["TestCase"] = object
    # lit's modules hold their own tests, and Python's XML quoting can also open URLs.
    blanks = {"unittest": unittest, "urllib.request": types.ModuleType("urllib.request")}
    blanks = {name: module for name, module in blanks.items() if name not in sys.modules}
    has_xml_quoting = "xml.sax.saxutils" in sys.modules
    sys.modules.update(blanks)
    # Loading makes many objects and no garbage.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in blanks:
            del sys.modules[name]
        if not has_xml_quoting and "xml.sax.saxutils" in sys.modules:
            del sys.modules["xml.sax.saxutils"]
            del vars(sys.modules["xml.sax"])["saxutils"]
