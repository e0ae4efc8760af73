"""Holds the code of every module that the baseline loaded, so that no fork has to read or compile it."""

from __future__ import annotations

import importlib
import os
import re
import sys
import warnings
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType

from . import loading
from .link import Message
from .sources import Source

# Importing these does something.
NEVER_EARLY = {"__main__", "antigravity", "this", "distutils", "readline", "test", "tkinter", "_tkinter", "turtle"}


class Library:
    def __init__(self, setup: Message) -> None:
        self.sources = [Source(file["path"], file["outline"]) if file["outline"] else None for file in setup["files"]]
        self.by_path = {source.path: source for source in self.sources if source}
        self.foreign = set(setup["habits"]["foreign"])
        self.others: dict[str, tuple[tuple[int, int], CodeType | None]] = {}

    def preload(self, setup: Message) -> None:
        habits = setup["habits"]
        for path in self.by_path:
            self.code(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name in habits["standard"]:
                if name.partition(".")[0] not in NEVER_EARLY:
                    with suppress(Exception):
                        importlib.import_module(name)
            for file in habits["files"]:
                self.keep(loading.real_path(os.path.join(setup["tree"], file)))
            for text, flags in habits["patterns"]:
                with suppress(Exception):
                    re.compile(text, flags)

    def keep(self, path: str) -> None:
        if path not in self.by_path and not loading.is_own(path, os.path.dirname(os.__file__)):
            with suppress(Exception):
                self.others[path] = stamp(path), loading.read_code(SourceFileLoader("kept", path), "kept")

    def source(self, index: int) -> Source:
        source = self.sources[index]
        assert source, "the host sends no mutant of a file that was refused"
        return source

    def code(self, path: str) -> CodeType | None:
        if path in self.by_path:
            return self.by_path[path].code
        # A test may have written the file anew.
        with suppress(KeyError, OSError):
            known, code = self.others[path]
            return code if known == stamp(path) else None
        return None

    def import_ahead_of(self, source: Source) -> None:
        """Does once what the module would do first in every fork: import other people's packages."""
        with suppress(Exception):
            for name in source.imports:
                if name not in self.foreign and name not in sys.builtin_module_names:
                    return
                importlib.import_module(name)


def stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
