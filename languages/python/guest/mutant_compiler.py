"""Compiles mutants. Each is exactly the text that the report shows, and only the part that changed is recompiled."""

from __future__ import annotations
import __future__

import ast
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from types import CodeType
from typing import Callable, NamedTuple

from .channel import Message
from .entry_log import mark_entries
from .import_hook import compile_quietly, real_path
from .probes import with_location
from .source_text import read_source
from .syntax_tree import FUNCTIONS, statements

STUB = "polymut stub "
COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)

# Code objects by name and first line, outer ones before inner ones.
CodeObjects = dict[tuple[str, int], list[CodeType]]
# A range of bytes, and what replaces it.
Edit = tuple[int, int, bytes]


class InvalidMutant(Exception):
    """Raised, with the compiler's message, for a mutant that is not valid Python."""


class MutatedFile(NamedTuple):
    """The compiled mutants of one file."""

    source: SourceFile
    # The old and the new code of each outermost function with a mutant, or else of the whole module.
    changes: list[tuple[CodeType, CodeType]]
    # The line on which the last mutant starts.
    last_line: int

    def module(self) -> CodeType:
        """Returns the code of the whole module with the mutants."""
        new_codes = {id(old): new for old, new in self.changes}
        original = self.source.code
        return new_codes.get(id(original)) or with_replaced_code(original, lambda code: new_codes.get(id(code)))


class SourceFile:
    """A source file and its original code. With `slots`, that sets these bytes of the entry log."""

    def __init__(self, path: str, outline: Message, slots: range | None = None) -> None:
        self.slots = slots
        self.path = real_path(path)
        self.text, self.encoding = read_source(path)
        self.bodies: list[tuple[str, int, int, int]] = outline["bodies"]
        self.imports: list[str] = outline["imports"]

    @cached_property
    def code(self) -> CodeType:
        return self.compiled(self.text)

    def compiled(self, text: bytes) -> CodeType:
        """Compiles a version of the whole file."""
        if not self.slots:
            return compile_quietly(text, self.path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(text, self.path)
        mark_entries(module, self.slots)
        return compile_quietly(module, self.path)

    @cached_property
    def codes(self) -> CodeObjects:
        return code_objects_in(self.code)

    def mutated(self, mutants: list[Message]) -> MutatedFile:
        """Compiles mutants, no two of which are in one function. Raises `InvalidMutant` if Python refuses them."""
        last_line = 1 + self.text.count(b"\n", 0, max(mutant["start"] for mutant in mutants))
        # Only the whole file can show an error, since a part lacks its context.
        with suppress(LookupError, *COMPILE_ERRORS):
            if all(mutant["function"] for mutant in mutants):
                changes = [self.function(mutant) for mutant in mutants]
                if all(old.co_freevars == new.co_freevars for old, new in changes):
                    return MutatedFile(self, changes, last_line)
            elif len(mutants) == 1:
                return MutatedFile(self, [(self.code, self.module_reusing_bodies(mutants[0]))], last_line)
        try:
            module = self.compiled(self.edited(list(map(edit_of, mutants)), 0, len(self.text)))
        except COMPILE_ERRORS as error:
            raise InvalidMutant(f"{type(error).__name__}: {error}") from error
        return MutatedFile(self, [(self.code, module)], last_line)

    def function(self, mutant: Message) -> tuple[CodeType, CodeType]:
        """Returns the old and the new code of the outermost function around a mutant."""
        function = mutant["function"]
        key = function["name"], function["line"]
        old = self.codes[key][0]
        text = self.edited([edit_of(mutant)], function["start"], function["end"]).decode(self.encoding)
        opening = "if 1:\n" if text[:1].isspace() else ""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse("\n" * (function["line"] - 1 - bool(opening)) + opening + text + "\n")
        keep_closures(tree, code_objects_in(old))
        # The enclosing classes give the function its qualified name, its private names and its `super()`.
        for name in reversed(function["classes"]):
            outer = ast.parse(f"class {name}: pass")
            outer.body[0].body, tree = tree.body, outer  # type: ignore[attr-defined]
        flags = self.code.co_flags & __future__.annotations.compiler_flag
        return old, code_objects_in(compile_quietly(tree, self.path, flags))[key][0]

    def module_reusing_bodies(self, mutant: Message) -> CodeType:
        """Compiles the mutated module with a stub for each function's body, and puts the original bodies back."""
        edits = [edit_of(mutant)]
        old_codes: dict[object, CodeType] = {}
        for name, line, start, end in self.bodies:
            if (end <= mutant["start"] or mutant["end"] <= start) and (name, line) in self.codes:
                old = old_codes[f"{STUB}{start}"] = self.codes[name, line][0]
                breaks = self.text.count(b"\n", start, end) * b"\n"
                stub = f"return id('{STUB}{start}', {','.join(old.co_freevars)})"
                edits.append((start, end, stub.encode(self.encoding) + breaks))

        def body_for(stub: CodeType) -> CodeType | None:
            old = next(
                (old_codes[value] for value in stub.co_consts if type(value) is str and value in old_codes), None
            )
            if old and old.co_freevars != stub.co_freevars:
                raise LookupError(old.co_name)
            return old

        return with_replaced_code(compile_quietly(self.edited(edits, 0, len(self.text)), self.path), body_for)

    def edited(self, edits: list[Edit], start: int, end: int) -> bytes:
        """Returns a range of the file's text with these edits applied."""
        pieces, done = [], start
        for first, last, replacement in sorted(edits):
            pieces += [self.text[done:first], replacement]
            done = last
        return b"".join([*pieces, self.text[done:end]])


def edit_of(mutant: Message) -> Edit:
    return mutant["start"], mutant["end"], bytes(mutant["replacement"])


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
