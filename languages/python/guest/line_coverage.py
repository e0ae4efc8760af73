"""Finds the statements that count for line coverage. It excludes what coverage.py excludes by default."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from .syntax_tree import FUNCTIONS, blocks

EXCLUDED = re.compile(rb"(?i:#\s*pragma[:\s]?\s*no\s*cover)|^\s*if (typing\.)?TYPE_CHECKING:|(^|:)\s*\.\.\.\s*(#|$)")


def executable_statements(node: Any, lines: list[bytes]) -> Iterator[tuple[ast.stmt, list[int]]]:
    """Yields the statements in a node, each with the lines that have run once it starts."""
    clauses = {
        clause.body[0]: getattr(clause, "pattern", clause).lineno
        for clause in (*getattr(node, "handlers", ()), *getattr(node, "cases", ()))
    }
    for block in blocks(node):
        first = block[0]
        # The line before a block is that of its `else` or `finally`, unless comments stand between.
        opening = clauses.get(first, first.lineno - 1)
        if block is not getattr(node, "body", None) and is_clause_excluded(lines[opening - 1]):
            continue
        for statement in block:
            own = [each.lineno for each in (*getattr(statement, "decorator_list", ()), statement)]
            if is_excluded(lines, own[0], last_header_line(statement)) or not is_executable(statement, node):
                continue
            yield statement, own + [opening] * (statement in clauses)
            yield from executable_statements(statement, lines)


def is_clause_excluded(line: bytes) -> bool:
    return line.lstrip().startswith((b"else", b"finally", b"except", b"case")) and bool(EXCLUDED.search(line))


def is_excluded(lines: list[bytes], first: int, last: int) -> bool:
    return any(EXCLUDED.search(line) for line in lines[first - 1 : last])


def last_header_line(statement: Any) -> int:
    """Returns the last line of a simple statement, or of a compound statement's header."""
    first_block = next(blocks(statement), None)
    if not first_block:
        return int(statement.end_lineno)
    is_stub = isinstance(statement, FUNCTIONS) and is_constant(first_block[0], type(...))
    # `) -> int: ...` ends a header of many lines.
    shares_a_line = is_stub and first_block[0].col_offset > statement.col_offset + 4
    return int(max(statement.lineno, first_block[0].lineno - (not shares_a_line)))


def is_executable(statement: ast.stmt, outer: ast.AST) -> bool:
    is_declaration = isinstance(statement, (ast.Global, ast.Nonlocal)) or is_constant(statement, str)
    is_local_type = isinstance(statement, ast.AnnAssign) and not statement.value and isinstance(outer, FUNCTIONS)
    # A `__future__` import is left out because no probe may come before it.
    return not (is_declaration or is_local_type or getattr(statement, "module", None) == "__future__")


def is_constant(statement: ast.stmt, kind: type) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, kind)
