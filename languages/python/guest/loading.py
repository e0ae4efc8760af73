"""Stands between the import system and source files, to hand it other code than the disk holds."""

from __future__ import annotations

import os
import warnings
from ast import Module
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Callable

read_code = SourceFileLoader.get_code


def intercept(provide: Callable[[str, bool], CodeType | None]) -> None:
    """`provide` gets a real path, and whether its loader changes code in a way of its own. None reads the disk."""

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        is_custom = type(loader).source_to_code is not SourceFileLoader.source_to_code
        return provide(real_path(loader.path), is_custom) or read_code(loader, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


REAL_PATHS: dict[str, str] = {}


def real_path(path: str) -> str:
    path = os.path.abspath(path)
    if path not in REAL_PATHS:
        REAL_PATHS[path] = os.path.realpath(path)
    return REAL_PATHS[path]


def compile_quietly(source: bytes | Module, path: str, flags: int = 0) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(source, path, "exec", flags, dont_inherit=True)
    return code


def file_of(module: object) -> str:
    """Asked without `getattr`, which would wake a lazy module."""
    try:
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return file if isinstance(file, str) else ""


def is_own(file: str, tree: str) -> bool:
    """Whether a file is the user's, and not one of an environment."""
    return file.startswith(os.path.join(tree, "")) and "site-packages" not in file
