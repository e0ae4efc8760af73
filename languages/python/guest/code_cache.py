"""Holds the compiled code of every module that the baseline loaded, so that no fork has to read or compile it."""

from __future__ import annotations

import importlib
import os
import re
import sys
import warnings
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType

from . import entry_log, import_hook
from .channel import Message
from .mutant_compiler import MutatedFile, SourceFile

# Importing these has side effects.
NEVER_PRELOADED = {"__main__", "antigravity", "this", "distutils", "readline", "test", "tkinter", "_tkinter", "turtle"}


class CodeCache:
    """The code of the project's sources, and of the other files that its suite imports."""

    def __init__(self, setup: Message) -> None:
        entry_log.install(setup["entry_log"])
        self.sources = [source_file(file) if file["outline"] else None for file in setup["files"]]
        self.by_path = {source.path: source for source in self.sources if source}
        self.third_party = set(setup["profile"]["third_party"])
        self.other_code: dict[str, tuple[tuple[int, int], CodeType | None]] = {}

    def compile_sources(self, setup: Message) -> None:
        """Compiles the sources that the baseline imported."""
        for file in setup["profile"]["files"]:
            self.code(import_hook.real_path(os.path.join(setup["tree"], file)))

    def preload(self, setup: Message) -> None:
        """Imports the standard modules, and compiles the files and regular expressions, that the baseline used."""
        profile = setup["profile"]
        self.compile_sources(setup)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name in profile["standard"]:
                if name.partition(".")[0] not in NEVER_PRELOADED:
                    with suppress(Exception):
                        importlib.import_module(name)
            for file in profile["files"]:
                self.cache_file(import_hook.real_path(os.path.join(setup["tree"], file)))
            for text, flags in profile["patterns"]:
                with suppress(Exception):
                    re.compile(text, flags)

    def cache_file(self, path: str) -> None:
        if path not in self.by_path and not import_hook.is_source_in(path, os.path.dirname(os.__file__)):
            with suppress(Exception):
                self.other_code[path] = (
                    file_version(path),
                    import_hook.original_get_code(SourceFileLoader("kept", path), "kept"),
                )

    def mutated(self, mutants: list[Message]) -> dict[str, MutatedFile]:
        """Compiles the mutants of a trial, and returns their files by path."""
        files = {index: [it for it in mutants if it["file"] == index] for index in {it["file"] for it in mutants}}
        return {self.source(index).path: self.source(index).mutated(own) for index, own in files.items()}

    def source(self, index: int) -> SourceFile:
        """Returns the source file to which the host refers by this index."""
        source = self.sources[index]
        assert source, "the host sends no mutant of a file that could not be instrumented"
        return source

    def code(self, path: str) -> CodeType | None:
        """Returns the cached code of a file, or None if it must be read from disk."""
        if path in self.by_path:
            return self.by_path[path].code
        # A test may have written the file again.
        with suppress(KeyError, OSError):
            known, code = self.other_code[path]
            return code if known == file_version(path) else None
        return None

    def preimport_dependencies(self, source: SourceFile) -> None:
        """Imports the third-party packages that a module imports first, so that each fork need not."""
        with suppress(Exception):
            for name in source.imports:
                if name not in self.third_party and name not in sys.builtin_module_names:
                    return
                importlib.import_module(name)


def source_file(file: Message) -> SourceFile:
    slots = file["slots"]
    return SourceFile(file["path"], file["outline"], slots and range(slots["start"], slots["end"]))


def file_version(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
