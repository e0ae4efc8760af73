"""Turns a mutant on by replacing the code of loaded functions, which also works through decorators and aliases."""

from __future__ import annotations

import gc
import inspect
from collections import defaultdict
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType

from .mutant_compiler import MutatedFile, SourceFile, code_objects_in

FUNCTION_KINDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
SUSPENDED: dict[type, str] = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}

Swap = tuple[FunctionType, CodeType]


class Unswappable(Exception):
    """Raised for a mutant that can be turned on only by importing it."""


class LiveFunctions:
    """An index of the function objects and suspended frames that come from the project's source files."""

    def __init__(self) -> None:
        self.paths: set[str] = set()
        # The functions by file and first line.
        self.functions: dict[tuple[str, int], list[FunctionType]] = defaultdict(list)
        self.suspended: set[int] = set()

    def index(self, paths: set[str]) -> None:
        """Adds the functions of those files that are not indexed yet."""
        paths = paths - self.paths
        self.paths |= paths
        for candidate in gc.get_objects() if paths else ():
            if type(candidate) is FunctionType:
                code = candidate.__code__
                if code.co_filename in paths:
                    self.functions[code.co_filename, code.co_firstlineno].append(candidate)
            elif type(candidate) in SUSPENDED and (frame := getattr(candidate, SUSPENDED[type(candidate)])):
                self.suspended.add(id(frame.f_code))

    def swaps(self, file: MutatedFile) -> list[Swap]:
        """Returns each function that the mutants change, with its new code. Raises `Unswappable` if that fails."""
        swaps = []
        for old, new in file.changes if file.source.path in self.paths else ():
            new_codes = code_objects_in(new)
            for key, old_codes in code_objects_in(old).items():
                # A function that starts below the mutants is unchanged, or was deleted with code that never ran.
                if key[1] > file.last_line or old_codes == new_codes.get(key):
                    continue
                if any(id(code) in self.suspended for code in old_codes):
                    raise Unswappable
                for function in self.made_from(file.source, *key):
                    swaps.append((function, replacement_code(function.__code__, old_codes, new_codes.get(key, []))))
        return swaps

    def made_from(self, source: SourceFile, name: str, line: int) -> list[FunctionType]:
        """Returns the functions of one definition, including those whose code a decorator has renamed."""
        on_line = self.functions.get((source.path, line), ())
        return [it for it in on_line if it.__code__.co_name == name or (it.__code__.co_name, line) not in source.codes]


def replacement_code(code: CodeType, old_codes: list[CodeType], new_codes: list[CodeType]) -> CodeType:
    """Returns the new code for `code`. Lambdas on the same line are matched by their order."""
    for old, new in zip(old_codes, new_codes) if len(old_codes) == len(new_codes) else ():
        if (
            old is code
            and old.co_freevars == new.co_freevars
            and old.co_flags & FUNCTION_KINDS == new.co_flags & FUNCTION_KINDS
        ):
            return new
    raise Unswappable


def apply(swaps: list[Swap]) -> list[Swap]:
    """Gives each function its new code, and returns the swaps that undo that."""
    undo = [(function, function.__code__) for function, _ in swaps]
    for function, code in swaps:
        function.__code__ = code
    return undo
