"""Hooks the import system, so that a module can get other code than its file holds."""

from __future__ import annotations

import os
import sys
import warnings
from ast import Module
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, Callable

original_get_code = SourceFileLoader.get_code
# The methods by which a loader reads and compiles a file.
STANDARD_STEPS = {name: getattr(SourceFileLoader, name) for name in ("get_data", "source_to_code")}


def intercept(provide: Callable[[str, bool], CodeType | None]) -> None:
    """Makes every import of a source file ask `provide` for its code. If that returns None, the file is read.

    `provide` gets the file's real path, and whether its loader transforms code in a way of its own.
    """

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        is_custom = any(getattr(type(loader), name) is not step for name, step in STANDARD_STEPS.items())
        return provide(real_path(loader.path), is_custom) or original_get_code(loader, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


REAL_PATHS: dict[str, str] = {}


def real_path(path: str) -> str:
    """Returns `os.path.realpath` of a path, from a cache."""
    path = os.path.abspath(path)
    if path not in REAL_PATHS:
        REAL_PATHS[path] = os.path.realpath(path)
    return REAL_PATHS[path]


def compile_quietly(source: bytes | Module, path: str, flags: int = 0) -> CodeType:
    """Compiles a module without showing warnings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(source, path, "exec", flags, dont_inherit=True)
    return code


def file_of(module: object) -> str:
    """Returns a module's file, or an empty string. It avoids `getattr`, which would load a lazy module."""
    try:
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return file if isinstance(file, str) else ""


def is_source_in(file: str, tree: str) -> bool:
    """Returns whether a file lies below a folder, and is not part of an installed package."""
    return file.startswith(os.path.join(tree, "")) and "site-packages" not in file


class ImportWatcher:
    """An entry of `sys.meta_path` that finds nothing itself, and calls a function once a certain module has run."""

    def __init__(self) -> None:
        self.callbacks: dict[str, Callable[[ModuleType], None]] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path, target) if name in self.callbacks else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_call(module: ModuleType) -> None:
                execute(module)
                self.callbacks[name](module)

            spec.loader.exec_module = execute_and_call
        return spec or None


WATCHER = ImportWatcher()


def after_import(name: str, callback: Callable[[ModuleType], None]) -> None:
    """Calls a function with a module as soon as that is imported, without importing it any earlier."""
    if name in sys.modules:
        callback(sys.modules[name])
        return
    WATCHER.callbacks[name] = callback
    if WATCHER not in sys.meta_path:
        sys.meta_path.insert(0, WATCHER)
