"""Compiles a mutant: always the very text that the report shows, and no more of it than has changed."""

from __future__ import annotations
import __future__

import ast
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from types import CodeType
from typing import Callable

from .link import Message
from .loading import compile_quietly, real_path
from .places import FUNCTIONS, statements
from .probes import count_ticks, placed

STUB = "polymut stub "

# By name and first line, outer before inner.
Codes = dict[tuple[str, int], list[CodeType]]


class Source:
    def __init__(self, path: str, outline: Message) -> None:
        self.path = real_path(path)
        with open(path, "rb") as file:
            self.text = file.read()
        self.bodies: list[tuple[str, int, int, int]] = outline["bodies"]
        self.imports: list[str] = outline["imports"]

    @cached_property
    def code(self) -> CodeType:
        return compile_quietly(self.text, self.path)

    @cached_property
    def codes(self) -> Codes:
        return codes_in(self.code)

    def module(self, mutant: Message) -> CodeType:
        """Raises what an import of the mutant would."""
        with suppress(SyntaxError, LookupError):
            if mutant["function"]:
                old, new = self.function(mutant)
                if old.co_freevars == new.co_freevars:
                    return grafted(self.code, lambda code: new if code is old else None)
            else:
                return self.around_bodies(mutant)
        return compile_quietly(self.edited(mutant, 0, len(self.text)), self.path)

    def function(self, mutant: Message) -> tuple[CodeType, CodeType]:
        """The old and the new code of the outermost function around a mutant. The new one counts ticks."""
        function = mutant["function"]
        key = function["name"], function["line"]
        old = self.codes[key][0]
        text = self.edited(mutant, function["start"], function["end"])
        opening = b"if 1:\n" if text[:1].isspace() else b""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(b"\n" * (function["line"] - 1 - bool(opening)) + opening + text + b"\n")
        count_ticks(tree)
        keep_closures(tree, codes_in(old))
        # The classes give it its qualified name, its private names and its `super()`.
        for name in reversed(function["classes"]):
            outer = ast.parse(f"class {name}: pass")
            outer.body[0].body, tree = tree.body, outer  # type: ignore[attr-defined]
        flags = self.code.co_flags & __future__.annotations.compiler_flag
        return old, codes_in(compile_quietly(tree, self.path, flags))[key][0]

    def around_bodies(self, mutant: Message) -> CodeType:
        """Compiles the module with a stub for each function's body, and puts the old bodies back."""
        edits = [(mutant["start"], mutant["end"], mutant["replacement"].encode())]
        olds: dict[object, CodeType] = {}
        for name, line, start, end in self.bodies:
            if (end <= mutant["start"] or mutant["end"] <= start) and (name, line) in self.codes:
                old = olds[f"{STUB}{start}"] = self.codes[name, line][0]
                breaks = self.text.count(b"\n", start, end) * b"\n"
                edits.append((start, end, f"return id('{STUB}{start}', {','.join(old.co_freevars)})".encode() + breaks))
        pieces, done = [], 0
        for start, end, replacement in sorted(edits):
            pieces += [self.text[done:start], replacement]
            done = end

        def body_for(stub: CodeType) -> CodeType | None:
            old = next((olds[value] for value in stub.co_consts if type(value) is str and value in olds), None)
            if old and old.co_freevars != stub.co_freevars:
                raise LookupError(old.co_name)
            return old

        return grafted(compile_quietly(b"".join([*pieces, self.text[done:]]), self.path), body_for)

    def edited(self, mutant: Message, start: int, end: int) -> bytes:
        replacement: bytes = mutant["replacement"].encode()
        return self.text[start : mutant["start"]] + replacement + self.text[mutant["end"] : end]


def codes_in(outer: CodeType) -> Codes:
    codes: Codes = defaultdict(list)
    unvisited = [outer]
    for code in unvisited:
        codes[code.co_name, code.co_firstlineno].append(code)
        unvisited.extend(value for value in code.co_consts if type(value) is CodeType)
    return dict(codes)


def grafted(code: CodeType, replacement_for: Callable[[CodeType], CodeType | None]) -> CodeType:
    constants = tuple(
        replacement_for(value) or grafted(value, replacement_for) if type(value) is CodeType else value
        for value in code.co_consts
    )
    return code if all(new is old for new, old in zip(constants, code.co_consts)) else code.replace(co_consts=constants)


def keep_closures(tree: ast.AST, olds: Codes) -> None:
    """A live function takes only code with its own free variables, which the mutant may no longer name."""
    for node in list(statements(tree)):
        if isinstance(node, FUNCTIONS):
            line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            for old in olds.get((node.name, line), ())[:1]:
                if names := [ast.Name(name, ast.Load()) for name in old.co_freevars]:
                    mentions: list[ast.stmt] = [ast.Expr(name) for name in names]
                    node.body.append(placed(ast.If(ast.Constant(False), mentions, []), node.body[-1]))
