"""Tells the host's record of file system calls which test is running, and which variables are read.

Each marker is a `stat` of a path that cannot exist. Only a traced baseline on Linux has that record.
"""

from __future__ import annotations

import os
import sys
from os import fsencode, stat
from types import FrameType
from typing import Any
from urllib.parse import quote_from_bytes

# The variables that the interpreter and the C libraries behind its standard modules read without `os.environ`.
# The host counts those of the locale by itself.
NATIVE_VARIABLES = [
    *("TZDIR", "LD_LIBRARY_PATH", "LD_PRELOAD", "OPENSSL_CONF", "SSL_CERT_DIR", "SSL_CERT_FILE"),
    *("PYTHONBREAKPOINT", "PYTHONHOME", "PYTHONINTMAXSTRDIGITS", "PYTHONIOENCODING", "PYTHONNOUSERSITE", "PYTHONPATH"),
    *("PYTHONSAFEPATH", "PYTHONWARNDEFAULTENCODING", "PYTHON_GIL", "PYTHON_LAZY_IMPORTS"),
]
# These modules only pass a read on for their caller.
MAPPING_MODULES = ("os", "collections.abc", "_collections_abc", __name__)
# These read the environment only to compare it or to restore it.
ROUTINE_READERS = ("polymut_guest.global_state", "unittest.mock", "mock.mock")
ALL_VARIABLES = ""


def mark(kind: str, name: str | bytes | None = None) -> None:
    if sys.platform == "linux":
        try:  # noqa: SIM105
            stat(f"/dev/null/polymut/{kind}" + ("" if name is None else "/" + quote_from_bytes(fsencode(name), "")))
        except Exception:
            pass


class InputMarkers:
    """Marks the tests, and the variables that are read in each."""

    def __init__(self) -> None:
        self.test = ""
        self.seen: set[str | bytes] = set()
        # The names whose next read only completes a copy of the whole environment.
        self.listed: set[str | bytes] = set()

    def install(self) -> None:
        """Starts reporting the variables that this process and its forks read."""
        environment: Any = type(os.environ)
        get_item, iterate = environment.__getitem__, environment.__iter__

        def marked_get_item(mapping: object, name: Any) -> Any:
            if isinstance(name, (str, bytes)) and name in self.listed:
                self.listed.discard(name)
            elif isinstance(name, (str, bytes)) and name:
                self.read(name)
            return get_item(mapping, name)

        def marked_iterate(mapping: object) -> Any:
            if not is_routine_read(sys._getframe(1)):
                self.read(ALL_VARIABLES)
                self.listed = set(iterate(mapping))
            return iterate(mapping)

        environment.__getitem__, environment.__iter__ = marked_get_item, marked_iterate
        sys.addaudithook(self.audit)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: mark("variables"))
        mark("variables")
        for name in NATIVE_VARIABLES:
            self.read(name)

    def begin(self, test: str) -> None:
        """Marks the start of the test with this key. What follows an empty key counts for every test."""
        self.test = test
        self.seen, self.listed = set(), set()
        mark("test", test)

    def read(self, name: str | bytes) -> None:
        if name not in self.seen and not is_routine_read(sys._getframe(1)):
            self.seen.add(name)
            mark("variable", name)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "import" and is_foreign_library(arguments[1]) or event == "ctypes.dlopen" and arguments[0]:
            # Once loaded, it can read any variable in any later test.
            test = self.test
            self.begin("")
            mark("variable", ALL_VARIABLES)
            self.begin(test)
        elif event == "ctypes.dlsym" and arguments[1] in ("getenv", "secure_getenv", "environ"):
            mark("variable", ALL_VARIABLES)


def is_routine_read(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_globals.get("__name__") in MAPPING_MODULES:
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__") in ROUTINE_READERS


def is_foreign_library(file: str | None) -> bool:
    """Returns whether the file of an `import` event, which only extension modules have, is no standard module."""
    return file is not None and os.path.basename(os.path.dirname(file)) != "lib-dynload"
