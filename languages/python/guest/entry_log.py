"""Makes the code of a trial note which modules it loads and which functions it enters, for `adapter/entry_log.rs`."""

from __future__ import annotations

import ast
import builtins
import mmap

from .probes import with_location
from .syntax_tree import entered_scopes, first_statement

NAME = "__polymut_entered__"
# The byte that says that code has run which notes nothing. The files' own bytes follow it.
UNMARKED_CODE = 0


def install(path: str) -> None:
    """Maps the log into this process and all of its later forks."""
    with open(path, "r+b") as file:
        setattr(builtins, NAME, mmap.mmap(file.fileno(), 0))


def mark_entries(module: ast.Module, slots: range) -> None:
    """Makes a module and each of its outermost functions set one of these bytes of the log."""
    scopes = entered_scopes(module)
    # A mutant may have removed a function.
    for scope, slot in zip(scopes, slots) if len(scopes) == len(slots) else [(module, UNMARKED_CODE)]:
        byte = ast.Subscript(ast.Name(NAME, ast.Load()), ast.Constant(slot), ast.Store())
        # A function that is pickled by value runs in an interpreter that has no log.
        ignore = ast.ExceptHandler(ast.Name("NameError", ast.Load()), None, [ast.Pass()])
        probe = ast.Try([ast.Assign([byte], ast.Constant(1))], [ignore], [], [])
        if scope.body:
            scope.body.insert(first_statement(scope), with_location(probe, scope.body[0]))
