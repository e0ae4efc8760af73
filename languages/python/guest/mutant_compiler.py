"""Compiles mutants. Each is exactly the text that the report shows, and only the part that changed is recompiled."""

from __future__ import annotations
import __future__

import ast
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from types import CodeType
from typing import Callable

from .channel import Message
from .import_hook import compile_quietly, real_path
from .probes import count_ticks, with_location
from .syntax_tree import FUNCTIONS, statements

STUB = "polymut stub "

# Code objects by name and first line, outer ones before inner ones.
CodeObjects = dict[tuple[str, int], list[CodeType]]


class SourceFile:
    """A source file with mutants, and its original code."""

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
    def codes(self) -> CodeObjects:
        return code_objects_in(self.code)

    def module(self, mutant: Message) -> CodeType:
        """Returns the code of the whole module with a mutant. Raises what importing the mutant would raise."""
        with suppress(SyntaxError, LookupError):
            if mutant["function"]:
                old, new = self.function(mutant)
                if old.co_freevars == new.co_freevars:
                    return with_replaced_code(self.code, lambda code: new if code is old else None)
            else:
                return self.module_reusing_bodies(mutant)
        return compile_quietly(self.edited(mutant, 0, len(self.text)), self.path)

    def function(self, mutant: Message) -> tuple[CodeType, CodeType]:
        """Returns the old and the new code of the outermost function around a mutant. The new code counts ticks."""
        function = mutant["function"]
        key = function["name"], function["line"]
        old = self.codes[key][0]
        text = self.edited(mutant, function["start"], function["end"])
        opening = b"if 1:\n" if text[:1].isspace() else b""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(b"\n" * (function["line"] - 1 - bool(opening)) + opening + text + b"\n")
        count_ticks(tree)
        keep_closures(tree, code_objects_in(old))
        # The enclosing classes give the function its qualified name, its private names and its `super()`.
        for name in reversed(function["classes"]):
            outer = ast.parse(f"class {name}: pass")
            outer.body[0].body, tree = tree.body, outer  # type: ignore[attr-defined]
        flags = self.code.co_flags & __future__.annotations.compiler_flag
        return old, code_objects_in(compile_quietly(tree, self.path, flags))[key][0]

    def module_reusing_bodies(self, mutant: Message) -> CodeType:
        """Compiles the mutated module with a stub for each function's body, and puts the original bodies back."""
        edits = [(mutant["start"], mutant["end"], mutant["replacement"].encode())]
        old_codes: dict[object, CodeType] = {}
        for name, line, start, end in self.bodies:
            if (end <= mutant["start"] or mutant["end"] <= start) and (name, line) in self.codes:
                old = old_codes[f"{STUB}{start}"] = self.codes[name, line][0]
                breaks = self.text.count(b"\n", start, end) * b"\n"
                edits.append((start, end, f"return id('{STUB}{start}', {','.join(old.co_freevars)})".encode() + breaks))
        pieces, done = [], 0
        for start, end, replacement in sorted(edits):
            pieces += [self.text[done:start], replacement]
            done = end

        def body_for(stub: CodeType) -> CodeType | None:
            old = next(
                (old_codes[value] for value in stub.co_consts if type(value) is str and value in old_codes), None
            )
            if old and old.co_freevars != stub.co_freevars:
                raise LookupError(old.co_name)
            return old

        return with_replaced_code(compile_quietly(b"".join([*pieces, self.text[done:]]), self.path), body_for)

    def edited(self, mutant: Message, start: int, end: int) -> bytes:
        """Returns a range of the file's text with the mutant applied."""
        replacement: bytes = mutant["replacement"].encode()
        return self.text[start : mutant["start"]] + replacement + self.text[mutant["end"] : end]


def code_objects_in(outer: CodeType) -> CodeObjects:
    """Returns a code object and all that are nested in it."""
    codes: CodeObjects = defaultdict(list)
    unvisited = [outer]
    for code in unvisited:
        codes[code.co_name, code.co_firstlineno].append(code)
        unvisited.extend(value for value in code.co_consts if type(value) is CodeType)
    return dict(codes)


def with_replaced_code(code: CodeType, replacement_for: Callable[[CodeType], CodeType | None]) -> CodeType:
    """Returns `code` with each nested code object replaced for which `replacement_for` returns one."""
    constants = tuple(
        replacement_for(value) or with_replaced_code(value, replacement_for) if type(value) is CodeType else value
        for value in code.co_consts
    )
    return code if all(new is old for new, old in zip(constants, code.co_consts)) else code.replace(co_consts=constants)


def keep_closures(tree: ast.AST, old_codes: CodeObjects) -> None:
    """Makes each function refer to its original free variables, since a loaded function accepts no other code."""
    for node in list(statements(tree)):
        if isinstance(node, FUNCTIONS):
            line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            for old in old_codes.get((node.name, line), ())[:1]:
                if names := [ast.Name(name, ast.Load()) for name in old.co_freevars]:
                    mentions: list[ast.stmt] = [ast.Expr(name) for name in names]
                    node.body.append(with_location(ast.If(ast.Constant(False), mentions, []), node.body[-1]))
