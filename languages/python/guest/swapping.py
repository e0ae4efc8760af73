"""Switches a mutant on by giving live functions new code, so that decorators and aliases need no care."""

from __future__ import annotations

import gc
import inspect
from collections import defaultdict
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType

from .link import Message
from .sources import Source, codes_in

KINDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
SUSPENDED: dict[type, str] = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}

Swap = tuple[FunctionType, CodeType]


class Unswappable(Exception):
    """Only an import of the mutant can give it."""


class Live:
    """The functions and the suspended frames that some source files have made."""

    def __init__(self) -> None:
        self.paths: set[str] = set()
        # By file, name and first line.
        self.functions: dict[tuple[str, str, int], list[FunctionType]] = defaultdict(list)
        self.running: set[int] = set()

    def index(self, paths: set[str]) -> None:
        paths = paths - self.paths
        self.paths |= paths
        for thing in gc.get_objects() if paths else ():
            if type(thing) is FunctionType:
                code = thing.__code__
                if code.co_filename in paths:
                    self.functions[code.co_filename, code.co_name, code.co_firstlineno].append(thing)
            elif type(thing) in SUSPENDED and (frame := getattr(thing, SUSPENDED[type(thing)])):
                self.running.add(id(frame.f_code))

    def swaps(self, source: Source, mutant: Message) -> list[Swap]:
        if source.path not in self.paths:
            return []
        try:
            old, new = source.function(mutant) if mutant["function"] else (source.code, source.module(mutant))
        except (SyntaxError, LookupError) as error:
            raise Unswappable from error
        swaps = []
        news = codes_in(new)
        # What starts below the mutant has not changed, or is gone with code that never ran.
        last_line = len(source.text[: mutant["start"] + 1].splitlines())
        for key, olds in codes_in(old).items():
            if key[1] > last_line or olds == news.get(key):
                continue
            if any(id(code) in self.running for code in olds):
                raise Unswappable
            for function in self.functions.get((source.path, *key), ()):
                swaps.append((function, successor(function.__code__, olds, news.get(key, []))))
        return swaps


def successor(code: CodeType, olds: list[CodeType], news: list[CodeType]) -> CodeType:
    """Lambdas on one line are told apart by their order."""
    for old, new in zip(olds, news) if len(olds) == len(news) else ():
        if old is code and old.co_freevars == new.co_freevars and old.co_flags & KINDS == new.co_flags & KINDS:
            return new
    raise Unswappable


def apply(swaps: list[Swap]) -> list[Swap]:
    """Gives the swaps that undo it."""
    undo = [(function, function.__code__) for function, _ in swaps]
    for function, code in swaps:
        function.__code__ = code
    return undo
